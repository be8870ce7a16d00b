package io.kerf.e2e;

import static io.kerf.e2e.harness.PluginNode.GPU;
import static io.kerf.e2e.harness.PluginNode.pod;
import static io.kerf.e2e.harness.Waiting.consistently;
import static io.kerf.e2e.harness.Waiting.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.e2e.harness.Cluster;
import io.kerf.e2e.harness.Hardware;
import io.kerf.e2e.harness.Manifests;
import io.kerf.e2e.harness.Namespace;
import io.kerf.e2e.harness.OnCluster;
import io.kerf.e2e.harness.PluginNode;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** From DRA mode to Device Plugin mode and back, with a pod of each running throughout. */
@OnCluster(last = true)
class ModeSwitchIT {
    @Test
    void podsOfBothModesKeepTheirGpus(Cluster cluster, Namespace namespace, Hardware hardware) {
        var node = new PluginNode(cluster, "node-1");
        eventually(() -> assertThat(node.labels()).containsEntry("nvidia.com/gpu.product", "NVIDIA-H100-80GB-HBM3"));
        namespace.run("claimed", "gpu-1g10gb", 1);
        List<String> first = namespace.listing("claimed").gpus();

        String quota = Manifests.gpuQuota("team", "{memory: 1Ti}");
        namespace.apply(quota);
        List<String> toPlugin = List.of(
                "helm",
                "upgrade",
                "kerf",
                "charts/kerf",
                "--namespace=kerf",
                "--reuse-values",
                "--set=dra.enabled=false");
        assertThat(cluster.tryExec("", toPlugin).refusal()).contains("/team needs dra.enabled=true");
        namespace.kubectl("delete", "gpuquota", "team");
        node.upgrade("dra: {enabled: false}");
        eventually(() -> assertThat(namespace
                        .tryKubectl(quota, List.of("create", "--dry-run=server", "-f", "-"))
                        .refusal())
                .contains("needs dra.enabled=true"));
        node.awaitAllocatable(Map.of(GPU, 1));
        namespace.apply(pod("plugged", GPU + ": 1", ""));
        List<String> second = namespace.listing("plugged").gpus();
        assertThat(second).hasSize(1).doesNotContainAnyElementsOf(first);
        namespace.apply(pod("next", GPU + ": 1", ""));
        namespace.awaitUnschedulable("next");
        eventually(
                () -> assertThat(cluster.names("resourceslices,deviceclasses")).isEmpty());
        assertThat(namespace
                        .kubectl("exec", "claimed", "--", "nvidia-smi", "-L")
                        .out())
                .contains("MIG 1g.10gb");
        namespace.kubectl("delete", "pod", "claimed");
        assertThat(namespace.listing("next").gpus()).isEqualTo(first);
        namespace.kubectl("delete", "pod", "next");

        node.upgrade("dra: {enabled: true}");
        cluster.exec("hack/testbed/kerf", "await-ready");
        namespace.run("one", "gpu", 1);
        assertThat(namespace.listing("one").gpus()).isEqualTo(first);
        namespace.run("two", "gpu", 1);
        namespace.awaitUnschedulable("two");
        node.awaitAllocatable(Map.of());
        restartsWithItsGpu(namespace, "plugged", second);
        namespace.kubectl("delete", "pod", "plugged");
        assertThat(namespace.listing("two").gpus()).isEqualTo(second);

        // The kubelet remembers its plugin for five minutes, and would fail this pod if it were scheduled.
        namespace.kubectl("delete", "pod", "one");
        namespace.apply(pod("unchanged", GPU + ": 1", ""));
        namespace.awaitUnschedulable("unchanged");
        namespace.apply(Manifests.podAvoidingStaleNames("wary"));
        // Without Kerf's record the name is like any other plugin's, and only the kubelet's checkpoint speaks for it.
        cluster.exec("rm", "/var/lib/kubelet/plugins/gpu.deckhouse.io/resources");
        for (int round = 0; round < 2; round++) {
            consistently(() -> assertThat(node.capacity()).containsEntry(GPU, "0"));
        }
        namespace.awaitUnschedulable("unchanged");
        namespace.awaitUnschedulable("wary");
        eventually(() -> assertThat(node.labels())
                .containsKey("nvidia.com/gpu.product")
                .doesNotContainKeys(
                        "nvidia.com/gpu.replicas", "nvidia.com/mig.strategy", "gpu.deckhouse.io/sharing-group"));
        namespace.kubectl("delete", "pods", "--all");
        hardware.awaitUntouched();
    }

    private static void restartsWithItsGpu(Namespace namespace, String pod, List<String> gpus) {
        namespace.tryKubectl("", List.of("exec", pod, "--", "sh", "-c", "kill 1"));
        eventually(() -> assertThat(namespace
                        .get("pod", pod)
                        .at("/status/containerStatuses/0/restartCount")
                        .asInt())
                .isEqualTo(1));
        assertThat(namespace.listing(pod).gpus()).isEqualTo(gpus);
    }
}
