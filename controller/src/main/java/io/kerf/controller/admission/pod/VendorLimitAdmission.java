package io.kerf.controller.admission.pod;

import static io.kerf.controller.admission.AdmissionResponse.allow;
import static io.kerf.controller.admission.AdmissionResponse.deny;
import static io.kerf.controller.admission.AdmissionResponse.denyIf;
import static io.kerf.controller.admission.AdmissionResponse.ofEach;
import static io.kerf.controller.admission.AdmissionResponse.warn;

import io.kerf.controller.admission.AdmissionResponse;
import io.kerf.controller.admission.quota.NamespaceQuotas;
import io.kerf.controller.admission.quota.Quota;
import io.kerf.controller.gpuclass.Catalog;
import io.kerf.controller.gpuclass.VendorNames;
import io.kerf.controller.scheduler.AllocatorCost;
import io.kerf.controller.scheduler.NodeConstraints;
import java.util.List;
import java.util.function.Predicate;

/**
 * Checks a pod that asks by a vendor's names and that {@link VendorRoute} has left its limits. It may be meant for a
 * node of the vendor's own plugin, so it is refused only if it would get past a quota or stop the scheduler on Kerf's.
 *
 * @param servedByOthers whether the pod may get a resource from a device plugin, which is none of Kerf's hardware
 */
public record VendorLimitAdmission(Catalog catalog, List<Quota> quotas, Predicate<String> servedByOthers) {
    private static final String OPT_IN = "label the namespace " + VendorNames.NAMESPACE_LABEL + "=true";

    public AdmissionResponse decide(PodSummary pod) {
        return ofEach(catalog.vendorNames(), names -> decide(pod, VendorRequests.parse(pod, catalog, names)));
    }

    private AdmissionResponse decide(PodSummary pod, VendorRequests asked) {
        // The policy kerf-vendor-pods refuses a pod that names a node of Kerf's.
        if (asked.isMalformed()
                || !pod.nodeName().isEmpty()
                || !asked.requests().generatedClaims().isEmpty()) {
            return allow();
        }
        NamespaceQuotas covering = NamespaceQuotas.of(catalog, quotas).covering(pod.quotaSubject());
        return ofEach(
                        asked.searched(),
                        request -> denyIf(covering.escapeByLimit(request.resource())
                                .filter(_ ->
                                        !servedByOthers.test(request.resource().resourceName()))))
                .and(() -> ofEach(
                        asked.inflated(),
                        request -> warn(
                                "on Kerf's nodes this pod takes %d of %s, not %d, since init containers do not borrow; %s"
                                        .formatted(
                                                request.total(),
                                                request.resource().resourceName(),
                                                request.count(),
                                                OPT_IN))))
                .and(() -> checkSearch(asked, pod.constraints()));
    }

    private static AdmissionResponse checkSearch(VendorRequests asked, NodeConstraints constraints) {
        double visits = asked.visits();
        if (visits <= AllocatorCost.LIMIT) {
            return allow();
        }
        String slow =
                "the scheduler's search for %s on a node of Kerf's that is just short can hold up every other pod; %s"
                        .formatted(GpuRequest.describe(asked.searched()), OPT_IN);
        boolean choosesNodes =
                !constraints.nodeSelector().isEmpty() || !constraints.terms().isEmpty();
        return visits > AllocatorCost.TIMEOUT && !choosesNodes
                ? deny(slow + ", ask for fewer, or keep the pod off Kerf's nodes with a node selector")
                : warn(slow);
    }
}
