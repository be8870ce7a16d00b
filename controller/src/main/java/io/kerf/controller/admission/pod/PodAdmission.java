package io.kerf.controller.admission.pod;

import io.kerf.controller.admission.AdmissionResponse;
import io.kerf.controller.admission.quota.NamespaceQuotas;
import io.kerf.controller.admission.quota.Quota;
import io.kerf.controller.gpuclass.Catalog;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * Decides what becomes of a pod that names Kerf's resources, in five stages: parse, validate, route, quota and patch.
 *
 * @param quotas those of the pod's namespace, as are the LimitRanges
 * @param isForeign whether a resource name is, for this pod, not Kerf's to judge
 * @param hasDeviceClasses false where the leader has yet to write those of the catalog
 */
public record PodAdmission(
        Catalog catalog,
        List<Quota> quotas,
        LimitRanges limitRanges,
        Predicate<String> isForeign,
        boolean hasDeviceClasses,
        Tolerations tolerations) {
    public static final String BYPASSES_SCHEDULER =
            "spec.nodeName bypasses the scheduler, which alone allocates devices; use"
                    + " a nodeSelector on kubernetes.io/hostname instead";

    static final String KUEUE_LABEL = "kueue.x-k8s.io/queue-name";

    /** The route is absent where the pod is refused whatever its quotas. */
    public record Decision(
            AdmissionResponse response, @Nullable Route route) {
        /** Those that must exist before the response is sent. */
        public List<GeneratedTemplate> templates() {
            return response instanceof AdmissionResponse.Allowed && route instanceof Route.ByTemplates(var claims)
                    ? claims.stream()
                            .flatMap(plan -> plan.templates().stream())
                            .distinct()
                            .toList()
                    : List.of();
        }

        public boolean isRefusedByQuota() {
            return response instanceof AdmissionResponse.Denied && route != null;
        }
    }

    public PodAdmission withoutDeviceClasses() {
        return new PodAdmission(catalog, quotas, limitRanges, isForeign, false, tolerations);
    }

    public Decision decide(JsonNode pod) {
        GpuRequests requests = GpuRequests.parse(PodSummary.parse(pod), catalog, isForeign);

        AdmissionResponse validity = RequestValidator.validate(requests, catalog.features())
                .and(() -> requests.areForHami()
                        ? new HamiValidator(new HamiNames(catalog.primaryVendorNames()), requests)
                                .check(quotas, limitRanges)
                        : AdmissionResponse.allow());
        if (validity instanceof AdmissionResponse.Denied) {
            return new Decision(validity, null);
        }

        List<GpuRequest> all = requests.byResource();
        NamespaceQuotas covering =
                NamespaceQuotas.of(catalog, quotas).covering(requests.pod().quotaSubject());
        boolean needsLimits = requests.pod().labelKeys().contains(KUEUE_LABEL)
                || all.stream()
                        .anyMatch(request ->
                                covering.limitsResource(request.resource()) || limitRanges.bounds(request.resource()));
        boolean needsOwnClaim = all.stream().anyMatch(request -> needsOwnClaim(requests.pod(), request, covering));
        Route route = RoutePlanner.choose(
                all,
                catalog.features(),
                resource -> hasDeviceClasses && catalog.has(resource) && !needsOwnClaim,
                needsLimits);
        if (route instanceof Route.TooSlow(String message)) {
            return new Decision(AdmissionResponse.deny(message), null);
        }

        AdmissionResponse response = validity.and(() -> AdmissionResponse.ofEach(
                        all.stream()
                                .flatMap(request -> catalog.otherVendors(request.resource()).stream())
                                .distinct()
                                .toList(),
                        AdmissionResponse::warn))
                .and(() -> QuotaGuard.check(route, covering))
                .and(() -> limitRanges.check(route))
                .and(() -> AdmissionResponse.change(
                        all.isEmpty()
                                ? List.of()
                                : tolerations.withTaintsOf(catalog).patchFor(pod)))
                .and(() -> AdmissionResponse.change(PodPatch.of(pod, requests, route, limitRanges)));
        return new Decision(response, route);
    }

    /** A GPUQuota can keep a claim from a template to the sizes that it has room for, but not the scheduler's own. */
    private boolean needsOwnClaim(PodSummary pod, GpuRequest request, NamespaceQuotas covering) {
        return covering.hasGpuQuota()
                && request.found().sizesMiB().size() > 1
                && !pod.labelKeys().contains(KUEUE_LABEL)
                && !pod.schedulingGates().contains(VendorRoute.KUEUE_GATE)
                && !limitRanges.bounds(request.resource())
                && covering.escapeByClaim(request.resource(), request.size()).isEmpty();
    }
}
