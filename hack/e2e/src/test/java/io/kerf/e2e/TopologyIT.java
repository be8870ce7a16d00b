package io.kerf.e2e;

import static io.kerf.e2e.harness.Manifests.podWithClaim;
import static io.kerf.e2e.harness.Waiting.awaited;
import static io.kerf.e2e.harness.Waiting.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.e2e.harness.Cluster;
import io.kerf.e2e.harness.Namespace;
import io.kerf.e2e.harness.OnCluster;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;

/** The examples that choose GPUs by what they are close to. NVLink joins the H100 and the A100. */
@OnCluster(value = OnCluster.CONTROL_PLANE, node = "--gpus h100:1,a100-40:1,a30:1,t4:1")
class TopologyIT {
    @Test
    void aPairWaitsForGpusThatNvlinkJoins(Cluster cluster, Namespace namespace) {
        namespace.apply(holding("h100", "H100", 1));
        namespace.awaitRunning("h100");
        namespace.applyExample("nvlink-pair");
        namespace.awaitUnschedulable("nvlink-pair");

        // The scheduler looks only in the group of the first GPU that is free.
        namespace.apply(holding("unlinked", "A30|T4", 2));
        namespace.awaitRunning("unlinked");
        namespace.kubectl("delete", "pod/h100", "resourceclaim/h100");
        assertThat(namespace.listing("nvlink-pair").gpus()).containsExactlyInAnyOrderElementsOf(linked(cluster));
    }

    @Test
    void aPairByGroupPassesOverGpusThatHaveNoPartner(Cluster cluster, Namespace namespace) {
        namespace.applyExample("nvlink-pair-by-group");

        assertThat(namespace.listing("nvlink-pair-by-group").gpus())
                .containsExactlyInAnyOrderElementsOf(linked(cluster));
    }

    /** The pod cannot start, since no plugin serves the network card; the scheduler's choice is what counts. */
    @ParameterizedTest
    @ValueSource(strings = {"A100", "A30"})
    void theGpuIsTheOneBelowTheNetworkCardsRoot(String model, Cluster cluster, Namespace namespace) {
        JsonNode gpu = gpu(cluster, model);
        cluster.apply(networkCard(cluster.nodeName(), attribute(gpu, "resource.kubernetes.io/pcieRoot")));
        try {
            namespace.applyExample("rdma-pair");

            eventually(() -> assertThat(namespace.list("resourceclaims"))
                    .flatMap(claim -> claim.at("/status/allocation/devices").findValuesAsString("device"))
                    .containsExactlyInAnyOrder("nic", gpu.path("name").asString()));
        } finally {
            namespace.tryKubectl("", List.of("delete", "pod", "rdma-pair", "--force"));
            cluster.kubectl("delete", "resourceslice/rdma", "deviceclass/rdma");
        }
    }

    /** What a network driver would publish. */
    private static String networkCard(String node, String root) {
        return """
            apiVersion: resource.k8s.io/v1
            kind: DeviceClass
            metadata: {name: rdma}
            spec: {selectors: [{cel: {expression: 'device.driver == "rdma.example.com"'}}]}
            ---
            apiVersion: resource.k8s.io/v1
            kind: ResourceSlice
            metadata: {name: rdma}
            spec:
              driver: rdma.example.com
              nodeName: %s
              pool: {name: rdma, generation: 1, resourceSliceCount: 1}
              devices: [{name: nic, attributes: {resource.kubernetes.io/pcieRoot: {string: "%s"}}}]
            """.formatted(node, root);
    }

    private static String holding(String name, String models, int count) {
        return podWithClaim(name, """
            {deviceClassName: gpu, count: %d, selectors: [{cel: {expression: \
            'device.attributes["gpu.deckhouse.io"].productName.matches("%s")'}}]}\
            """.formatted(count, models));
    }

    private static List<String> linked(Cluster cluster) {
        return List.of(attribute(gpu(cluster, "H100"), "gpuUUID"), attribute(gpu(cluster, "A100"), "gpuUUID"));
    }

    private static JsonNode gpu(Cluster cluster, String model) {
        return awaited(() -> cluster.list("resourceslices").stream()
                .flatMap(slice -> slice.at("/spec/devices").valueStream())
                .filter(device -> attribute(device, "deviceType").equals("physical")
                        && attribute(device, "productName").contains(model))
                .findAny()
                .orElseThrow(() -> new AssertionError("no " + model + " is published")));
    }

    private static String attribute(JsonNode device, String name) {
        return device.path("attributes").path(name).path("string").asString("");
    }
}
