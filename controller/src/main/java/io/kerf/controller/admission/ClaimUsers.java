package io.kerf.controller.admission;

import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.resource.v1.DeviceClass;
import io.fabric8.kubernetes.api.model.resource.v1.ResourceClaim;
import io.fabric8.kubernetes.api.model.resource.v1.ResourceClaimTemplate;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.dsl.base.ResourceDefinitionContext;
import io.kerf.api.Names;
import io.kerf.api.device.Strategy;
import io.kerf.controller.gpuclass.Catalog;
import io.kerf.controller.gpuclass.CatalogCache;
import io.kerf.controller.webhook.Review;
import io.kerf.controller.webhook.Verdict;
import io.kerf.controller.webhook.Verdict.Change;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.MissingNode;

/** Gives the tolerations to a pod that asks for Kerf's devices by a hand-written claim. Checks the shared memory of any pod with claims. */
record ClaimUsers(KubernetesClient client, CatalogCache catalogs, Tolerations tolerations) {
    /** Each claim costs a request to the API server. */
    private static final int MOST_READ = 16;

    private static final Pattern NAME = Pattern.compile("[a-z0-9][a-z0-9.-]{0,252}");

    Verdict review(Review review) {
        List<Change> changes = tolerations.changesTo(review.object());
        return new Verdict.Allowed(List.of(), changes.isEmpty() || usesOurs(review) ? changes : List.of());
    }

    Verdict sharedMemory(Review review) {
        Catalog catalog = catalogs.current().get();
        List<SharedMemory.Device> devices = new ArrayList<>();
        int read = 0;
        for (JsonNode reference : review.object().at("/spec/resourceClaims")) {
            String claim = reference.path("name").asString("");
            Optional<Templates.Limit> limit = Templates.limitOf(
                    reference.path("resourceClaimTemplateName").asString(""), catalog);
            if (limit.isPresent()) {
                devices.add(new SharedMemory.Device(
                        claim, "", isMps(catalog.findResource(limit.get().resource()))));
            } else if (read++ < MOST_READ) {
                ClaimRequest.of(devices(reference, review.namespace())).stream()
                        .filter(request -> isOurs(request.className()))
                        .forEach(request -> devices.add(new SharedMemory.Device(
                                claim, request.parent(), isMps(catalog.find(request.className())))));
            }
        }
        return new SharedMemory(devices).check(Container.of(review.object()));
    }

    private static boolean isMps(Catalog.Lookup lookup) {
        return lookup instanceof Catalog.Lookup.Found found && found.offer().strategy() == Strategy.MPS;
    }

    private boolean usesOurs(Review review) {
        for (JsonNode reference : review.object()
                .at("/spec/resourceClaims")
                .valueStream()
                .limit(MOST_READ)
                .toList()) {
            if (ClaimRequest.of(devices(reference, review.namespace())).stream()
                    .anyMatch(request -> isOurs(request.className()))) {
                return true;
            }
        }
        return false;
    }

    private JsonNode devices(JsonNode reference, String namespace) {
        return reference.has("resourceClaimName")
                ? read(ResourceClaim.class, namespace, reference.path("resourceClaimName"))
                        .at("/spec/devices")
                : read(ResourceClaimTemplate.class, namespace, reference.path("resourceClaimTemplateName"))
                        .at("/spec/spec/devices");
    }

    // As a generic object, since another driver's config need not decode. The pod has not been validated yet.
    private JsonNode read(Class<? extends HasMetadata> type, String namespace, JsonNode name) {
        GenericKubernetesResource stored = NAME.matcher(name.asString("")).matches()
                ? client.genericKubernetesResources(ResourceDefinitionContext.fromResourceType(type))
                        .inNamespace(namespace)
                        .withName(name.asString())
                        .get()
                : null;
        return stored == null
                ? MissingNode.getInstance()
                : client.getKubernetesSerialization().convertValue(stored.getAdditionalProperties(), JsonNode.class);
    }

    private boolean isOurs(String className) {
        return catalogs.foreignDeviceClasses().stream()
                .filter(each -> each.getMetadata().getName().equals(className))
                .findAny()
                .map(ClaimUsers::namesKerf)
                .orElseGet(() -> catalogs.current().get().reserves(className));
    }

    private static boolean namesKerf(DeviceClass deviceClass) {
        return deviceClass.getSpec().getSelectors().stream()
                .anyMatch(selector -> selector.getCel() != null
                        && selector.getCel().getExpression().contains(Names.DRIVER));
    }
}
