package io.kerf.e2e;

import static io.kerf.e2e.harness.Waiting.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.e2e.harness.Cluster;
import io.kerf.e2e.harness.Explained;
import io.kerf.e2e.harness.Kubectl;
import io.kerf.e2e.harness.Manifests;
import io.kerf.e2e.harness.Namespace;
import io.kerf.e2e.harness.OnCluster;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

/**
 * The scheduler panics if a slice grows while it handles a rule for that slice. The rule here names its pool, so it
 * concerns no other test's slices, and this node's keep their length.
 */
@OnCluster(value = OnCluster.CONTROL_PLANE, node = "--gpus a30:1")
class DeviceTaintsIT {
    private static final String MIG = "tainted-1g6gb";

    @Test
    void aRuleOnTheWholeGpuEmptiesItAndKeepsMigPodsOffUntilItIsDeleted(Cluster cluster, Namespace namespace) {
        JsonNode gpu = cluster.list("physicalgpus").getFirst();
        cluster.apply(Manifests.gpuClass("tainted", "{names: [%s]}".formatted(Kubectl.nameOf(gpu))));
        cluster.awaitDeviceClass(MIG);
        namespace.run("by-name", MIG, 1);
        namespace.apply(Manifests.podWithClaim("by-claim", "{deviceClassName: %s}".formatted(MIG)));
        namespace.awaitRunning("by-name");
        namespace.awaitRunning("by-claim");
        eventually(() -> assertThat(free(cluster)).contains(MIG + "=2"));

        String address = gpu.at("/status/pciInfo/address").asString().replaceAll("[:.]", "-");
        cluster.apply("""
            apiVersion: resource.k8s.io/v1alpha3
            kind: DeviceTaintRule
            metadata: {name: fan}
            spec:
              deviceSelector: {driver: gpu.deckhouse.io, pool: gpus/%s, device: gpu-%s}
              taint: {key: example.com/repair, effect: NoExecute}
            """.formatted(cluster.nodeName(), address));
        try {
            // Kubernetes evicts the one for the taint in the slice, and Kerf the other.
            eventually(() -> assertThat(namespace.list("pods")).isEmpty());
            eventually(() -> assertThat(Explained.events(namespace, "by-name"))
                    .anyMatch(event -> event.path("reason").asString().equals("DeviceTainted")));

            namespace.run("waiter", MIG, 1);
            assertThat(Explained.await(namespace, "waiter", "GPUsUnavailable").message())
                    .contains("1 GPU is tainted by DeviceTaintRule fan (example.com/repair:NoExecute)");
            eventually(() -> assertThat(free(cluster)).doesNotContainPattern("=[1-9]"));
        } finally {
            cluster.kubectl("delete", "devicetaintrule", "fan");
        }
        assertThat(namespace.listing("waiter").profiles()).containsExactly("1g.6gb");
    }

    private static String free(Cluster cluster) {
        return cluster.get("gpuclass", "tainted").at("/status/free").asString();
    }
}
