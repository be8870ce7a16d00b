package io.kerf.e2e;

import static io.kerf.e2e.harness.Manifests.pod;
import static io.kerf.e2e.harness.Manifests.podWithClaim;
import static io.kerf.e2e.harness.Waiting.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.e2e.harness.Cluster;
import io.kerf.e2e.harness.Explained;
import io.kerf.e2e.harness.Kubectl;
import io.kerf.e2e.harness.Namespace;
import io.kerf.e2e.harness.Node;
import io.kerf.e2e.harness.OnCluster;
import io.kerf.e2e.harness.SideBySide;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Requests that a node cannot meet for now, and what their pods are told. */
@OnCluster(SideBySide.CLUSTER)
class UnmetRequestsIT {
    private static final String CORDONED = "gpu.deckhouse.io/cordoned";

    @SideBySide
    @Test
    void freeButFragmentedAndThenInUse(Namespace namespace) {
        namespace.run("halves", "gpu-4g40gb", 2);
        namespace.awaitRunning("halves");

        namespace.run("whole", "gpu", 1);
        assertTold(namespace, "whole", "GPUsFragmented", "fragmented", "free now: gpu-3g40gb");

        namespace.run("third", "gpu-3g40gb", 1);
        Explained.await(namespace, "whole", "GPUsInUse");
    }

    @SideBySide
    @Test
    void gpusUnhealthyOrCordoned(Cluster cluster, Node node, Namespace namespace) {
        String second = node.name() + "-0000-2a-00-0";
        try {
            node.exec("gpusim", "xid", "0", "119");
            cluster.kubectl("label", "physicalgpu", second, CORDONED + "=true");
            eventually(() ->
                    assertThat(devices(cluster, node)).isNotEmpty().allMatch(name -> name.startsWith("placeholder-")));

            namespace.run("pod", "gpu", 1);
            assertTold(namespace, "pod", "GPUsUnavailable", "1 GPU is unhealthy and 1 GPU is cordoned");
        } finally {
            node.exec("gpusim", "heal", "0");
            cluster.kubectl("label", "physicalgpu", second, CORDONED + "-");
        }
        namespace.awaitRunning("pod");
        cluster.waitFor(
                "physicalgpus", "--selector=gpu.deckhouse.io/node=" + node.name(), "--for=condition=HardwareHealthy");
        eventually(() -> assertThat(devices(cluster, node)).contains("gpu-0000-18-00-0", "gpu-0000-2a-00-0"));
    }

    @SideBySide
    @Test
    void aLargeRequestThatIsOneShortWaitsWithoutTimingTheSchedulerOut(Namespace namespace) {
        namespace.run("one", "gpu-1g10gb", 1);
        namespace.awaitRunning("one");

        namespace.run("all", "gpu-1g10gb", 14);
        namespace.awaitUnschedulable("all");
        eventually(() -> assertThat(Kubectl.condition(namespace.get("pod", "all"), "PodScheduled")
                        .path("message")
                        .asString())
                .contains("cannot allocate all claims"));

        namespace.kubectl("delete", "pod", "one");
        assertThat(namespace.listing("all").partitions()).hasSize(14);
    }

    /** No webhook sees a DeviceClass, so this config reaches the node. */
    @SideBySide
    @Test
    void aClaimThatTheNodeRefusesFailsNoOther(Cluster cluster, Namespace namespace) {
        cluster.apply("""
            apiVersion: resource.k8s.io/v1
            kind: DeviceClass
            metadata: {name: typo}
            spec:
              selectors:
                - cel: {expression: "device.attributes['gpu.deckhouse.io'].?migProfile.orValue('') == '1g.10gb'"}
                - cel: {expression: "!device.allowMultipleAllocations"}
              config:
                - opaque:
                    driver: gpu.deckhouse.io
                    parameters: {apiVersion: resource.gpu.deckhouse.io/v1alpha1, kind: MigDeviceConfig, shareing: {}}
            """);
        try {
            namespace.apply(podWithClaim("bad", "{deviceClassName: typo}") + "---\n" + pod("good", "gpu-1g10gb", 1));

            namespace.awaitRunning("good");
            eventually(() -> assertThat(
                            namespace.kubectl("events", "--for", "pod/bad").out())
                    .contains("unknown field \"shareing\""));
        } finally {
            cluster.kubectl("delete", "deviceclass", "typo");
        }
    }

    /** The first message may still count what the node's last test had. */
    private static void assertTold(Namespace namespace, String pod, String reason, String... words) {
        Explained.await(namespace, pod, reason);
        eventually(() -> assertThat(Explained.events(namespace, pod)).anySatisfy(event -> {
            assertThat(event.path("reason").asString()).isEqualTo(reason);
            assertThat(event.path("message").asString()).contains(words);
        }));
    }

    private static List<String> devices(Cluster cluster, Node node) {
        return cluster.list("resourceslices", "--field-selector=spec.nodeName=" + node.name()).stream()
                .flatMap(slice -> slice.at("/spec/devices").valueStream())
                .map(device -> device.path("name").asString())
                .toList();
    }
}
