package io.kerf.e2e;

import static io.kerf.e2e.harness.Kubectl.condition;
import static io.kerf.e2e.harness.PluginNode.GPU;
import static io.kerf.e2e.harness.PluginNode.pod;
import static io.kerf.e2e.harness.Waiting.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.e2e.harness.Cluster;
import io.kerf.e2e.harness.Hardware;
import io.kerf.e2e.harness.Layouts;
import io.kerf.e2e.harness.Namespace;
import io.kerf.e2e.harness.OnCluster;
import io.kerf.e2e.harness.PluginNode;
import io.kerf.e2e.harness.VisibilityClient;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;

/**
 * The manifests that people have for NVIDIA's plugin, on a cluster with no DRA API. Some of these tests change the
 * release, and some need their node to be the only one.
 */
@OnCluster(OnCluster.WITHOUT_DRA)
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class DevicePluginIT {
    private static final String ONE = GPU + ": 1";
    private static final String PRODUCT = "nvidia.com/gpu.product: NVIDIA-A30";
    private static final String GREEDY = """
        apiVersion: apps/v1
        kind: Deployment
        metadata: {name: greedy}
        spec:
          replicas: 0
          selector: {matchLabels: {app: greedy}}
          template:
            metadata: {labels: {app: greedy}}
            spec:
              containers: [{name: main, image: "localhost/workload:1", resources: {limits: {nvidia.com/gpu: 2}}}]
        """;

    private PluginNode node;

    @AfterAll
    static void restoreTheValues(Cluster cluster) {
        cluster.exec("helm", "rollback", "kerf", "1", "--namespace=kerf");
    }

    @BeforeEach
    void findNode(Cluster cluster) {
        node = new PluginNode(cluster, "node-1");
    }

    @Test
    @Order(1)
    void aPodGetsAWholeGpuByItsProduct(Cluster cluster, Namespace namespace, Hardware hardware) {
        assertThat(cluster.kubectl("api-versions").out()).doesNotContain("resource.k8s.io");
        namespace.apply(pod("whole", ONE, PRODUCT));
        assertThat(namespace.listing("whole").gpus()).isEqualTo(hardware.gpus());
        eventually(() -> assertThat(node.holders()).containsExactly("whole"));
        eventually(() -> assertThat(node.labels()).containsEntry("gpu.deckhouse.io/sharing-group", "file.default"));
    }

    @Test
    @Order(2)
    void aFileWithTheStrategyNoneServesAnInitContainerAndOutlivesTheKubelet(Cluster cluster, Namespace namespace) {
        node.label("nvidia.com/device-plugin.config=plain");
        eventually(() -> assertThat(node.labels()).doesNotContainKey("nvidia.com/mig.strategy"));
        long before = registrations(cluster);
        assertThat(before).isPositive();
        cluster.kill("kubelet");
        eventually(() -> assertThat(registrations(cluster)).isGreaterThan(before));
        node.awaitAllocatable(Map.of(GPU, 1));
        namespace.apply(pod("early", ONE, "").replace("  containers:", """
              containers: [{name: later, image: "localhost/workload:1", command: ["true"]}]
              initContainers:\
            """));
        assertThat(namespace.listing("early").gpus()).hasSize(1);
        eventually(() -> assertThat(node.holders()).containsExactly("early"));
        node.label("nvidia.com/device-plugin.config-");
    }

    @Test
    @Order(3)
    void podsTakeTurnsOnATimeSlicedGpu(Cluster cluster, Namespace namespace, Hardware hardware) {
        node.label("pool=notebooks");
        node.awaitAllocatable(Map.of(GPU, 4));
        namespace.apply(pod("a", ONE, PRODUCT + "-SHARED") + "---\n" + pod("b", GPU + ": 2", ""));
        assertThat(List.of("a", "b"))
                .allSatisfy(pod -> assertThat(namespace.listing(pod).gpus()).isEqualTo(hardware.gpus()));

        var api = new VisibilityClient(namespace);
        eventually(() -> assertThat(api.get("gpupods").findValuesAsString("sharing"))
                .containsExactly("TimeSlicing", "TimeSlicing"));
        eventually(() -> {
            assertThat(api.free(GPU).path("largest").asString()).isEqualTo("1");
            assertThat(api.review(pod("c", GPU + ": 2", "")).path("message").asString())
                    .contains("no node has more than 1 free");
        });

        String here = "--namespace=" + namespace.name();
        eventually(() ->
                assertThat(cluster.kubectl("kerf", "top", here).out()).containsPattern("\nb +node-\\S+ +time-sliced"));
        eventually(() -> assertThat(cluster.kubectl("kerf", "free", here).out())
                .containsPattern("\nnvidia.com/gpu +\\d+ +\\d+ +1"));
        eventually(() ->
                assertThat(cluster.kubectl("kerf", "why", "a", here).out()).contains("does not wait", "It runs on"));

        String gpu = cluster.names("physicalgpus", "--selector=gpu.deckhouse.io/node=node-1")
                .getFirst();
        try {
            assertThat(cluster.kubectl("kerf", "drain", gpu, "--force", "--timeout=3m")
                            .out())
                    .contains("/a evicted", "/b evicted", gpu + " drained");
        } finally {
            cluster.kubectl("kerf", "uncordon", gpu);
        }
    }

    @Test
    @Order(4)
    void twoMpsReplicasAreRefusedOnceAndAPodThatGotThroughWaits(Namespace namespace, Hardware hardware) {
        String serving = "gpu.deckhouse.io/sharing-group: chart.serving";
        node.label("pool-");
        // Or the pod could be scheduled by the new labels and the old count, before the kubelet has the MPS replicas.
        node.awaitAllocatable(Map.of(GPU, 1));
        eventually(() -> assertThat(node.labels()).doesNotContainKey(GPU + ".max-per-container"));
        // No node has the label yet, so it may be meant for one that is to come.
        eventually(() -> namespace.apply(pod("early", GPU + ": 2", serving)));
        node.label("pool=serving");

        eventually(() -> assertThat(namespace
                        .tryKubectl(GREEDY, List.of("apply", "--dry-run=server", "-f", "-"))
                        .refusal())
                .contains("container main asks for 2 of nvidia.com/gpu", "at most 1"));
        eventually(() -> assertThat(new VisibilityClient(namespace)
                        .review(pod("greedy", GPU + ": 2", ""))
                        .path("state")
                        .asString())
                .isEqualTo("Refused"));
        namespace.apply(GREEDY.replace(GPU + ": 2", ONE));
        eventually(() -> assertThat(namespace.get("pod", "early").path("status").toString())
                .contains("\"phase\":\"Pending\"", "this-node-shares-it-by-MPS-and-gives-at-most-1"));
        namespace.kubectl("delete", "pods", "--all");
        hardware.awaitUntouched();
    }

    @Test
    @Order(5)
    void layoutsThatFollowEachOtherAtOnceLeaveTheNodeKerfs(Cluster cluster) {
        node.label("pool-");
        node.upgrade("devicePlugin: {migStrategy: mixed}");
        var layouts = new Layouts(cluster);
        for (String layout : List.of("all-2g.12gb", "all-4g.24gb", "all-balanced", "all-1g.6gb.me", "all-disabled")) {
            layouts.request(layout);
            layouts.await(layout, "success");
        }
        node.awaitAllocatable(Map.of(GPU, 1));
        eventually(
                () -> assertThat(node.capacity().values()).containsOnlyOnce("1").isSubsetOf("0", "1"));
        assertThat(condition(cluster.list("physicalgpus").getFirst(), "Managed")
                        .path("status")
                        .asString())
                .isEqualTo("True");
    }

    @Test
    @Order(6)
    void aPodWithHundredsOfTimeSlicesIsOneHolder(Namespace namespace, Hardware hardware) {
        node.upgrade("devicePlugin: {groups: [{name: fine, sharing: TimeSlicing, replicas: 1000}]}");
        node.awaitAllocatable(Map.of(GPU, 1000));
        namespace.apply(pod("many", GPU + ": 900", ""));
        assertThat(namespace.listing("many").gpus()).isEqualTo(hardware.gpus());
        eventually(() -> assertThat(node.holders()).containsExactly("many"));
    }

    private static long registrations(Cluster cluster) {
        return cluster.kerf().kubectl("logs", "daemonset/kerf-node").lines().stream()
                .filter(line -> line.contains("registered with the kubelet for " + GPU))
                .count();
    }
}
