package io.kerf.controller.webhook;

import io.fabric8.kubernetes.api.model.resource.v1.ResourceClaim;
import io.fabric8.kubernetes.api.model.resource.v1.ResourceClaimTemplate;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.kerf.api.device.Strategy;
import io.kerf.controller.admission.AdmissionResponse;
import io.kerf.controller.admission.claim.ClaimSummary;
import io.kerf.controller.admission.nvidia.WrittenSpec;
import io.kerf.controller.admission.pod.GeneratedTemplate;
import io.kerf.controller.admission.pod.PodSummary;
import io.kerf.controller.admission.pod.RequestedDevices;
import io.kerf.controller.admission.pod.SharedMemory;
import io.kerf.controller.admission.pod.SharedMemory.ClaimedDevice;
import io.kerf.controller.admission.pod.Tolerations;
import io.kerf.controller.gpuclass.Catalog;
import io.kerf.controller.gpuclass.CatalogCache;
import io.kerf.controller.gpuclass.HandWrittenClass;
import io.kerf.controller.webhook.server.AdmissionRequest;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.MissingNode;

/** Reviews the pods that have claims, for which it reads the hand-written ones. */
record ClaimUserWebhook(KubernetesClient client, CatalogCache catalogs, Tolerations tolerations) {
    /** Each claim costs a request to the API server. */
    private static final int MOST_READ = 16;

    AdmissionResponse addTolerations(AdmissionRequest request) {
        List<AdmissionResponse.PatchOperation> patch =
                tolerations.withTaintsOf(catalogs.current().get()).patchFor(request.object());
        return patch.isEmpty() || usesKerf(PodSummary.parse(request.object()), request.namespace())
                ? AdmissionResponse.change(patch)
                : AdmissionResponse.allow();
    }

    AdmissionResponse checkSharedMemory(AdmissionRequest request) {
        PodSummary pod = PodSummary.parse(request.object());
        return pod.containers().size() < 2
                ? AdmissionResponse.allow()
                : new SharedMemory(devices(pod, request.namespace())).check(pod.containers());
    }

    boolean usesKerf(PodSummary pod, String namespace) {
        return !devices(pod, namespace).isEmpty();
    }

    /** Those of its hand-written claims. None if a claim has devices already, and so may have chosen the pod's node. */
    List<RequestedDevices> unallocatedRequests(PodSummary pod, String namespace) {
        List<JsonNode> claims = pod.claims().stream()
                .limit(MOST_READ)
                .map(reference -> read(reference, namespace))
                .toList();
        return claims.stream().anyMatch(claim -> claim.at("/status/allocation").isObject())
                ? List.of()
                : claims.stream()
                        .flatMap(claim -> ClaimSummary.parse(claim)
                                .requestedDevices(catalogs.current().get())
                                .stream())
                        .toList();
    }

    private List<ClaimedDevice> devices(PodSummary pod, String namespace) {
        Catalog catalog = catalogs.current().get();
        List<ClaimedDevice> devices = new ArrayList<>();
        int read = 0;
        for (PodSummary.ClaimReference reference : pod.claims()) {
            Optional<GeneratedTemplate> generated = GeneratedTemplate.parse(reference.templateName(), catalog);
            if (generated.isPresent()) {
                devices.add(new ClaimedDevice(
                        reference.name(), "", generated.get().resource().strategy() == Strategy.MPS));
            } else if (read++ < MOST_READ) {
                JsonNode claim = read(reference, namespace);
                // NVIDIA's driver replaces /dev/shm too, so a pod that was written for it has allowed for that.
                boolean expectsOwnShm = !WrittenSpec.isTranslated(claim);
                ClaimSummary.parse(claim).requests().stream()
                        .filter(request -> isOurs(request.className(), catalog))
                        .forEach(request -> devices.add(new ClaimedDevice(
                                reference.name(),
                                request.parent(),
                                expectsOwnShm && isMps(request.className(), catalog))));
            }
        }
        return devices;
    }

    private JsonNode read(PodSummary.ClaimReference reference, String namespace) {
        var objects = new StoredObjects(client, namespace);
        return (reference.claimName().isEmpty()
                        ? objects.get(ResourceClaimTemplate.class, reference.templateName())
                        : objects.get(ResourceClaim.class, reference.claimName()))
                .orElse(MissingNode.getInstance());
    }

    private boolean isOurs(String className, Catalog catalog) {
        return catalogs.handWritten()
                .named(className)
                .map(written -> written.scope() == HandWrittenClass.Scope.KERF)
                .orElseGet(() -> catalog.reserves(className));
    }

    private boolean isMps(String className, Catalog catalog) {
        return catalogs.handWritten()
                .named(className)
                .map(HandWrittenClass::onlyMps)
                .orElseGet(() -> catalog.find(className) instanceof Catalog.Lookup.Found found
                        && found.offer().strategy() == Strategy.MPS);
    }
}
