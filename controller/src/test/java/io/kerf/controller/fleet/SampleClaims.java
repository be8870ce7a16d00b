package io.kerf.controller.fleet;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.fabric8.kubernetes.api.model.NodeSelectorBuilder;
import io.fabric8.kubernetes.api.model.Quantity;
import io.fabric8.kubernetes.api.model.resource.v1.AllocationResultBuilder;
import io.fabric8.kubernetes.api.model.resource.v1.DeviceRequest;
import io.fabric8.kubernetes.api.model.resource.v1.DeviceRequestAllocationResultBuilder;
import io.fabric8.kubernetes.api.model.resource.v1.ResourceClaim;
import io.fabric8.kubernetes.api.model.resource.v1.ResourceClaimBuilder;
import io.fabric8.kubernetes.api.model.resource.v1.ResourceClaimStatusBuilder;
import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import io.kerf.api.Names;
import io.kerf.api.device.DeviceName;
import io.kerf.api.device.Strategy;
import io.kerf.controller.Fixtures;
import io.kerf.controller.admission.AdmissionResponse;
import io.kerf.controller.admission.claim.MpsTenantSelector;
import io.kerf.controller.admission.pod.GeneratedTemplate;
import io.kerf.controller.gpuclass.Catalog;
import io.kerf.controller.gpuclass.GpuResource;
import io.kerf.kube.runtime.Clients;
import java.util.UUID;
import tools.jackson.core.JsonPointer;
import tools.jackson.databind.node.ObjectNode;

/** The claims of pods that ask for one device of a resource, or a quarter of one, as admission leaves them. */
record SampleClaims(Catalog catalog, String namespace) {
    static final KubernetesSerialization JSON = Clients.serialization();
    static final int SHARE_PERCENT = 25;

    ResourceClaim pending(String name, GpuResource resource) {
        String amount = resource.share() == null ? "x1" : SHARE_PERCENT + "-percent";
        ResourceClaim claim = new ResourceClaimBuilder()
                .withNewMetadata()
                .withNamespace(namespace)
                .withName(name)
                .withUid(uid(name))
                .endMetadata()
                .withSpec(GeneratedTemplate.named("kerf." + resource.name() + "." + amount, catalog)
                        .orElseThrow()
                        .getSpec()
                        .getSpec())
                .build();
        ObjectNode json = JSON.convertValue(claim, ObjectNode.class);
        var admitted =
                (AdmissionResponse.Allowed) new MpsTenantSelector(catalog, Fixtures.HAND_WRITTEN).add(namespace, json);
        for (AdmissionResponse.PatchOperation patch : admitted.patch()) {
            JsonPointer path = JsonPointer.compile(patch.path());
            json.withObject(path.head()).set(path.last().getMatchingProperty(), patch.value());
        }
        return JSON.convertValue(json, ResourceClaim.class);
    }

    /** As the scheduler leaves it once it has given it the device. */
    ResourceClaim allocated(String name, GpuResource resource, String node, DeviceName device) {
        ResourceClaim claim = pending(name, resource);
        DeviceRequest request = claim.getSpec().getDevices().getRequests().getFirst();
        var result = new DeviceRequestAllocationResultBuilder()
                .withRequest(request.getName())
                .withDriver(Names.DRIVER)
                .withPool(Names.pool(node))
                .withDevice(device.toString());
        if (device.strategy() != null) {
            result.withShareID(uid(name + "/share"))
                    .addToConsumedCapacity(request.getExactly().getCapacity().getRequests())
                    .addToConsumedCapacity(DeviceName.MEMORY, new Quantity("0"));
        }
        if (device.strategy() == Strategy.MPS) {
            result.addToConsumedCapacity(DeviceName.MPS_CLIENTS, new Quantity("1"));
        }
        var onNode = new NodeSelectorBuilder()
                .addNewNodeSelectorTerm()
                .addNewMatchField()
                .withKey("metadata.name")
                .withOperator("In")
                .withValues(node)
                .endMatchField()
                .endNodeSelectorTerm();
        claim.setStatus(new ResourceClaimStatusBuilder()
                .withAllocation(new AllocationResultBuilder()
                        .withNewDevices()
                        .withResults(result.build())
                        .endDevices()
                        .withNodeSelector(onNode.build())
                        .build())
                .build());
        return claim;
    }

    private static String uid(String name) {
        return UUID.nameUUIDFromBytes(name.getBytes(UTF_8)).toString();
    }
}
