package io.kerf.controller.webhook;

import io.fabric8.kubernetes.api.model.resource.v1.ResourceClaimTemplate;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.kerf.api.Names;
import io.kerf.controller.admission.AdmissionDryRun;
import io.kerf.controller.admission.AdmissionResponse;
import io.kerf.controller.admission.AdmissionResponse.Allowed;
import io.kerf.controller.admission.pod.PodSummary;
import io.kerf.controller.gpuclass.Catalog;
import io.kerf.controller.gpuclass.CatalogCache;
import io.kerf.controller.gpuclass.VendorNames;
import io.kerf.controller.webhook.server.AdmissionRequest;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import java.util.function.Function;
import java.util.function.Predicate;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.MissingNode;

/**
 * Calls the webhooks as a dry run in one namespace would, in the order of the chart's {@code webhooks.yaml}. It leaves
 * out the choice of nodes, which is only a preference, so it writes nothing and no later review can tell.
 */
final class AdmissionPreview implements AdmissionDryRun {
    /** The webhooks that a pod and its claims meet. */
    record Reviewers(
            CatalogCache catalogs,
            PodWebhook pods,
            ClaimUserWebhook claimUsers,
            GpuQuotaWebhook gpuQuotas,
            QuotaWebhook quotas,
            ClaimWebhook claims) {}

    private final Reviewers webhooks;
    private final StoredObjects stored;
    private final boolean optedIn;

    /** The namespace is empty for one that has no quota and no label. */
    AdmissionPreview(Reviewers webhooks, KubernetesClient client, String namespace) {
        this.webhooks = webhooks;
        stored = new StoredObjects(client, namespace);
        optedIn = Optional.of(namespace)
                .filter(name -> !name.isEmpty() && !catalog().vendorNames().isEmpty())
                .map(name -> client.namespaces().withName(name).get())
                .filter(found -> "true".equals(found.getMetadata().getLabels().get(VendorNames.NAMESPACE_LABEL)))
                .isPresent();
    }

    @Override
    public AdmissionResponse ofPod(JsonNode pod) {
        PodWebhook pods = webhooks.pods();
        Predicate<String> isVendors = catalog()::isVendorName;
        Predicate<String> isKerfs =
                name -> name.startsWith(Names.RESOURCE_PREFIX) || name.startsWith(Catalog.IMPLICIT_PREFIX);
        return inTurn(
                pod,
                List.of(
                        ifNaming(isVendors, optedIn ? pods::admitOptedIn : pods::routeVendorPod),
                        ifNaming(isKerfs, pods::admit),
                        webhooks.claimUsers()::addTolerations,
                        webhooks.gpuQuotas()::addGate,
                        ifNaming(isVendors, webhooks.quotas()::checkPodBesidePlugin),
                        ifNaming(isVendors, pods::checkVendorLimits),
                        webhooks.quotas()::checkNamedClaims,
                        webhooks.claimUsers()::checkSharedMemory));
    }

    @Override
    public AdmissionResponse ofClaim(JsonNode claim) {
        return inTurn(
                claim,
                List.of(webhooks.claims()::translate, webhooks.claims()::validate, webhooks.quotas()::checkClaim));
    }

    @Override
    public Optional<JsonNode> storedTemplate(String name) {
        return stored.get(ResourceClaimTemplate.class, name);
    }

    private AdmissionResponse inTurn(JsonNode object, List<Function<AdmissionRequest, AdmissionResponse>> reviews) {
        AdmissionResponse response = AdmissionResponse.allow();
        for (var review : reviews) {
            if (Thread.currentThread().isInterrupted()) {
                throw new CancellationException();
            }
            if (response instanceof Allowed allowed) {
                var request = new AdmissionRequest(
                        stored.namespace(), "", true, allowed.appliedTo(object), MissingNode.getInstance());
                response = allowed.and(() -> review.apply(request));
            }
        }
        return response;
    }

    private static Function<AdmissionRequest, AdmissionResponse> ifNaming(
            Predicate<String> resource, Function<AdmissionRequest, AdmissionResponse> review) {
        return request -> PodSummary.parse(request.object()).namesResource(resource)
                ? review.apply(request)
                : AdmissionResponse.allow();
    }

    private Catalog catalog() {
        return webhooks.catalogs().current().get();
    }
}
