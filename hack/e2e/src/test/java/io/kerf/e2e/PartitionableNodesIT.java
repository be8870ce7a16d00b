package io.kerf.e2e;

import static io.kerf.e2e.harness.Waiting.awaited;
import static io.kerf.e2e.harness.Waiting.consistently;
import static io.kerf.e2e.harness.Waiting.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.e2e.harness.Cluster;
import io.kerf.e2e.harness.Explained;
import io.kerf.e2e.harness.Listing;
import io.kerf.e2e.harness.Manifests;
import io.kerf.e2e.harness.Namespace;
import io.kerf.e2e.harness.OnCluster;
import io.kerf.e2e.harness.SlowVolumes;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

/** What a large fleet does on Kubernetes 1.35 and 1.36, with two nodes of which one at a time has counters. */
@OnCluster(OnCluster.TWO_NODES)
class PartitionableNodesIT {
    private static final String INSTANCE_TYPE = "node.kubernetes.io/instance-type";

    @Test
    void eachNodeIsCutInTurnAndACutGpuServesLikePodsUntilItIsWholeAgain(Cluster cluster, Namespace namespace) {
        cluster.kubectl("label", "nodes", "--all", INSTANCE_TYPE + "=two-h100");
        try {
            eventually(() -> assertThat(specs(cluster))
                    .anyMatch(spec -> spec.at("/pool/name").asString().startsWith("templates/")));
            String open = awaitOneWithCounters(cluster);
            String closed = other(open);

            namespace.apply(pod("first", closed, "gpu-3g40gb", 1));
            assertThat(namespace.listing("first").profiles()).containsExactly("3g.40gb");
            namespace.apply(pod("second", open, "gpu-1g10gb", 1));
            assertThat(namespace.listing("second").profiles()).containsExactly("1g.10gb");
            // The whole GPU, and both halves of the other.
            eventually(() -> assertThat(devicesWithoutCounters(cluster, closed)).hasSize(3));

            namespace.apply(pod("alike", closed, "gpu-3g40gb", 1));
            assertThat(namespace.listing("alike").gpus())
                    .isEqualTo(namespace.listing("first").gpus());
            assertThat(withCounters(cluster)).containsExactly(open);
            eventually(() -> assertThat(controllerMetrics(cluster)).contains("kerf_partitionable_nodes 1.0"));
            assertThat(List.of("first", "second"))
                    .allSatisfy(
                            pod -> assertThat(Explained.events(namespace, pod)).isEmpty());
            assertThat(namespace.list("resourceclaims"))
                    .map(claim -> claim.at("/status/allocation/devices/results/0/pool")
                            .asString())
                    .containsExactlyInAnyOrder("gpus/" + closed, "gpus/" + closed, "gpus/" + open);

            namespace.apply(Manifests.podWithClaim("whole", "{deviceClassName: gpu, allocationMode: All}")
                    + "  nodeSelector: {kubernetes.io/hostname: %s}\n".formatted(closed));
            eventually(() -> assertThat(namespace
                            .get("pod", "whole")
                            .at("/status/conditions/0/reason")
                            .asString(""))
                    .isEqualTo("Unschedulable"));

            namespace.kubectl("delete", "pods", "first", "alike");
            assertThat(namespace.listing("whole"))
                    .isEqualTo(Listing.ofWhole(cluster.node(closed).hardware().gpus()));
            assertThat(withCounters(cluster)).containsExactly(open);
        } finally {
            cluster.kubectl("label", "nodes", "--all", INSTANCE_TYPE + "-");
        }
    }

    @Test
    void aNodeLosesItsCountersOnlyOnceAnAllocationInFlightIsKnown(Cluster cluster, Namespace namespace) {
        String open = awaitOneWithCounters(cluster);
        String closed = other(open);
        try (var volumes = new SlowVolumes(cluster, namespace, Duration.ofSeconds(1))) {
            namespace.apply(volumes.claim("data") + "---\n" + pod("late", open, "gpu-3g40gb", 1)
                    + "  volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]\n");
            eventually(() -> assertThat(volumes.provision()).isOne());

            namespace.apply(pod("rival", closed, "gpu-1g10gb", 1));
            namespace.apply(pod("whole", open, "gpu", 2));
            namespace.awaitRunning("rival");
            consistently(() -> assertThat(withCounters(cluster)).containsExactlyInAnyOrder(open, closed));

            volumes.provision();
            assertThat(namespace.listing("late").profiles()).containsExactly("3g.40gb");
        }
        eventually(() -> assertThat(devicesWithoutCounters(cluster, open)).hasSize(3));
        Explained.await(namespace, "whole", "GPUsInUse");
        namespace.apply(pod("beside", open, "gpu", 1));

        assertThat(namespace.listing("beside").gpus())
                .hasSize(1)
                .doesNotContainAnyElementsOf(namespace.listing("late").gpus());
        assertThat(namespace.get("pod", "whole").path("spec").has("nodeName")).isFalse();
        assertThat(withCounters(cluster)).containsExactly(closed);
    }

    private static String other(String node) {
        return node.equals("node-1") ? "node-2" : "node-1";
    }

    private static String pod(String name, String node, String resource, int quantity) {
        return Manifests.pod(name, resource, quantity)
                + "  nodeSelector: {kubernetes.io/hostname: %s}\n".formatted(node);
    }

    private static Stream<JsonNode> specs(Cluster cluster) {
        return cluster.list("resourceslices").stream().map(slice -> slice.path("spec"));
    }

    private static String awaitOneWithCounters(Cluster cluster) {
        return awaited(() -> {
            List<String> nodes = withCounters(cluster);
            assertThat(nodes).hasSize(1);
            return nodes.getFirst();
        });
    }

    private static List<String> withCounters(Cluster cluster) {
        return specs(cluster)
                .filter(spec -> spec.at("/sharedCounters/0/name").asString("").startsWith("gpu-"))
                .map(spec -> spec.path("nodeName").asString())
                .distinct()
                .toList();
    }

    private static List<String> devicesWithoutCounters(Cluster cluster, String node) {
        return specs(cluster)
                .filter(spec -> spec.path("nodeName").asString("").equals(node))
                .flatMap(spec -> spec.path("devices").valueStream())
                .filter(device -> !device.has("consumesCounters"))
                .map(device -> device.path("name").asString())
                .filter(name -> !name.startsWith("placeholder"))
                .toList();
    }

    private static List<String> controllerMetrics(Cluster cluster) {
        return cluster.kerf().names("pods", "--selector=app.kubernetes.io/name=kerf-controller").stream()
                .map("/api/v1/namespaces/kerf/pods/%s:9400/proxy/metrics"::formatted)
                .flatMap(path -> cluster.kubectl("get", "--raw", path).lines().stream())
                .toList();
    }
}
