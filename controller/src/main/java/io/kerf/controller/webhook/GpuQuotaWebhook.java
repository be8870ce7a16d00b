package io.kerf.controller.webhook;

import io.fabric8.kubernetes.client.KubernetesClient;
import io.kerf.controller.admission.AdmissionResponse;
import io.kerf.controller.admission.pod.PodSummary;
import io.kerf.controller.gpuclass.Catalog;
import io.kerf.controller.gpuclass.CatalogCache;
import io.kerf.controller.gpuquota.GpuQuotaCache;
import io.kerf.controller.gpuquota.QuotaGate;
import io.kerf.controller.gpuquota.QuotaState;
import io.kerf.controller.webhook.server.AdmissionRequest;
import io.kerf.kube.v1alpha1.GPUQuota;
import java.util.stream.Collectors;

/** Gates the pods under a GPUQuota, and reviews the quotas themselves. */
record GpuQuotaWebhook(
        KubernetesClient client,
        CatalogCache catalogs,
        GpuQuotaCache quotas,
        VendorNodeCache nodes,
        ClaimUserWebhook claimUsers) {
    private static final int MOST_LISTED = 24;

    AdmissionResponse addGate(AdmissionRequest request) {
        return !quotas.watched(request.namespace()).isEmpty()
                        && mayGetKerfsDevices(PodSummary.parse(request.object()), request.namespace())
                ? QuotaGate.addTo(request.object())
                : AdmissionResponse.allow();
    }

    private boolean mayGetKerfsDevices(PodSummary pod, String namespace) {
        Catalog catalog = catalogs.current().get();
        return pod.namesResource(name -> catalog.mayOffer(name) && !nodes.avoidsKerf(catalog, name, pod))
                || claimUsers.usesKerf(pod, namespace);
    }

    /** It only warns, since the class may come later in the same {@code kubectl apply}. */
    AdmissionResponse warnAuthor(AdmissionRequest request) {
        Catalog catalog = catalogs.fresh();
        GPUQuota quota = client.getKubernetesSerialization().convertValue(request.object(), GPUQuota.class);
        String classes = catalog.offers().stream()
                .map(offer -> offer.gpuClass().name())
                .distinct()
                .sorted()
                .limit(MOST_LISTED)
                .collect(Collectors.joining(", "));
        return QuotaState.of(quota, catalog)
                .whyClassIsIgnored()
                .map(why -> AdmissionResponse.warn(classes.isEmpty() ? why : why + "; valid classes: " + classes))
                .orElseGet(AdmissionResponse::allow);
    }
}
