package io.kerf.e2e;

import static io.kerf.e2e.harness.Waiting.consistently;
import static io.kerf.e2e.harness.Waiting.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.e2e.harness.Cluster;
import io.kerf.e2e.harness.Explained;
import io.kerf.e2e.harness.Kubectl;
import io.kerf.e2e.harness.Manifests;
import io.kerf.e2e.harness.Namespace;
import io.kerf.e2e.harness.OnCluster;
import org.junit.jupiter.api.Test;

/**
 * Each reason for waiting, on the real scheduler. {@link UnmetRequestsIT} has those that depend on one node alone, and
 * {@link DefaultGatesIT} the gate that is off.
 */
@OnCluster
class ExplanationsIT {
    @Test
    void allInUseByEveryRoute(Cluster cluster, Namespace namespace) {
        cluster.apply(Manifests.gpuClass("shared", "{offers: [TimeSlicing]}"));
        cluster.awaitDeviceClass("shared-ts-percent");
        namespace.run("holder", "gpu", 2);
        namespace.awaitRunning("holder");

        namespace.run("native", "gpu", 1);
        namespace.run("template", "shared-ts-percent", 30);
        namespace.apply(Manifests.podWithClaim("claim", "{deviceClassName: gpu-1g10gb}"));
        namespace.apply(Manifests.pod("greedy", "gpu", 1).replace("{limits: {", "{limits: {cpu: 999, "));

        assertThat(told(namespace, "native", "GPUsInUse"))
                .contains("all 2 GPUs")
                .doesNotContain("holder");
        assertThat(told(namespace, "template", "GPUsInUse")).contains("1 share of 30%");
        assertThat(told(namespace, "claim", "GPUsInUse")).contains("gpu-1g10gb");
        namespace.awaitUnschedulable("greedy");
        consistently(() -> {
            assertThat(Explained.events(namespace, "greedy")).isEmpty();
            assertThat(Explained.events(namespace, "native"))
                    .map(event -> event.path("count").asInt())
                    .containsExactly(1);
        });
    }

    @Test
    void noGpuHasTheProfileOrNoNodeThatMany(Cluster cluster, Namespace namespace) {
        cluster.apply(Manifests.gpuClass("tiny", "{nvidia: {mig: {profile: 1g.5gb}}}"));
        cluster.awaitDeviceClass("tiny");
        cluster.apply("""
            apiVersion: resource.k8s.io/v1
            kind: DeviceClass
            metadata: {name: by-hand}
            spec:
              selectors:
                - cel: {expression: 'device.driver == "gpu.deckhouse.io"'}
                - cel: {expression: 'device.attributes["gpu.deckhouse.io"].deviceType == "physical"'}
            """);
        try {
            namespace.run("profile", "tiny", 1);
            assertThat(told(namespace, "profile", "NoMatchingGPU")).contains("the profile 1g.5gb", "1g.10gb");

            namespace.apply(Manifests.podWithClaim("three", "{deviceClassName: by-hand, count: 3}"));
            assertThat(told(namespace, "three", "TooManyGPUs")).contains("no node has more than 2");

            namespace.apply(Manifests.podWithClaim("selector", """
                {deviceClassName: gpu, selectors: [{cel: {expression:
                    'device.capacity["gpu.deckhouse.io"].memory.isGreaterThan(quantity("100Gi"))'}}]}""".replace('\n', ' ')));
            assertThat(told(namespace, "selector", "NoMatchingGPU")).contains("matching its selectors");
        } finally {
            cluster.kubectl("delete", "deviceclass", "by-hand");
        }
    }

    /** A node without GPUs complains of devices whatever keeps the pod off the nodes that have them. */
    @Test
    void besideANodeWithoutGpus(Cluster cluster, Namespace namespace) {
        cluster.apply("""
            apiVersion: v1
            kind: Node
            metadata: {name: no-cards, labels: {cards: none}}
            status: {allocatable: {cpu: "1000", memory: 1Ti, pods: "10"}, capacity: {cpu: "1000", memory: 1Ti, pods: "10"}}
            """);
        try {
            String anywhere = "tolerations: [{operator: Exists}]";
            namespace.apply(withSpec(Manifests.pod("greedy", "gpu", 1), anywhere)
                    .replace("{limits: {", "{limits: {cpu: 999, "));
            namespace.apply(
                    withSpec(withSpec(Manifests.pod("picky", "gpu", 1), anywhere), "nodeSelector: {cards: none}"));

            assertThat(told(namespace, "picky", "GPUNodesRuledOut")).contains("node selector");
            eventually(() -> assertThat(Kubectl.condition(namespace.get("pod", "greedy"), "PodScheduled")
                            .path("message")
                            .asString())
                    .contains("Insufficient cpu", "cannot allocate all claims"));
            consistently(() -> assertThat(Explained.events(namespace, "greedy")).isEmpty());
        } finally {
            cluster.kubectl("delete", "node", "no-cards");
        }
    }

    private static String withSpec(String pod, String field) {
        return pod.replace("\nspec:\n", "\nspec:\n  " + field + "\n");
    }

    private static String told(Namespace namespace, String pod, String reason) {
        return Explained.await(namespace, pod, reason).message();
    }
}
