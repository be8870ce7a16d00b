package io.kerf.controller.admission.claim;

import io.fabric8.kubernetes.api.model.Pod;
import io.kerf.api.Names;
import io.kerf.api.device.DeviceName;
import io.kerf.api.state.Usage;
import io.kerf.controller.admission.AdmissionResponse;
import io.kerf.controller.admission.AdmissionResponse.PatchOperation;
import io.kerf.controller.gpuclass.Catalog;
import io.kerf.controller.scheduler.PodInfo;
import io.kerf.controller.snapshot.AllocatedClaim;
import io.kerf.controller.snapshot.Gpu;
import io.kerf.kube.resource.Claim;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.JsonNodeFactory;

/**
 * Says which allocations may wait for the share gate before they are stored. The gate relies on seeing soon whatever
 * has no binding condition, so nothing of that kind may wait with them.
 */
public final class FirstShareAdmission {
    private static final String RESULTS = "/status/allocation/devices/results";

    private FirstShareAdmission() {}

    /** Their node, if all of the claim's devices are shares that it offers behind a binding condition. */
    public static Optional<String> nodeOf(
            AllocatedClaim allocated, Function<String, List<Gpu>> gpusInPool, Catalog catalog) {
        Claim claim = allocated.object();
        if (allocated.binding() != AllocatedClaim.Binding.WAITING
                || claim.getMetadata().getUid() == null
                || claim.getMetadata().getCreationTimestamp() == null
                || claim.consumers().size() != 1
                || claim.waitingResults().size() != claim.results().size()
                || allocated.shares().size() != claim.results().size()) {
            return Optional.empty();
        }
        String pool = claim.results().getFirst().getPool();
        if (!claim.results().stream().allMatch(result -> result.getPool().equals(pool))) {
            return Optional.empty();
        }
        List<Gpu> gpus = gpusInPool.apply(pool);
        List<DeviceName> offered =
                gpus.stream().flatMap(gpu -> catalog.shares(gpu).stream()).toList();
        return allocated.shares().stream().map(Usage::device).allMatch(offered::contains)
                ? Optional.of(gpus.getFirst().node())
                : Optional.empty();
    }

    /** The scheduler writes a pod's claims one after another, and makes one more for its extended resources. */
    public static boolean hasOneClaim(Pod pod) {
        return pod.getSpec().getResourceClaims().size() == 1 && !PodInfo.hasExtendedResource(pod);
    }

    /** The scheduler goes by the claim as it is stored, and so binds the pod at once. */
    public static AdmissionResponse dropBindingConditions(JsonNode claim) {
        List<PatchOperation> patch = new ArrayList<>();
        JsonNode results = claim.at(RESULTS);
        for (int i = 0; i < results.size(); i++) {
            if (results.path(i).path("driver").asString("").equals(Names.DRIVER)) {
                for (String field : List.of("bindingConditions", "bindingFailureConditions")) {
                    patch.add(
                            new PatchOperation(RESULTS + "/" + i + "/" + field, JsonNodeFactory.instance.arrayNode()));
                }
            }
        }
        return AdmissionResponse.change(patch);
    }
}
