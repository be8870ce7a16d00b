package io.kerf.e2e;

import static io.kerf.e2e.harness.PluginNode.GPU;

import io.kerf.e2e.harness.Cluster;
import io.kerf.e2e.harness.OnCluster;
import io.kerf.e2e.harness.PluginNode;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.condition.EnabledIf;

/** A node shares in one way, so node-2 has MPS and node-3 time slices. This mode has no passthrough. */
@EnabledIf(value = UpgradeFromLastRelease.POSSIBLE, disabledReason = "the history lacks the last release")
@OnCluster(
        value = "--gpus h100:4 --nodes 3 --gates off --released -- --values examples/device-plugin/values.yaml"
                + " --set controller.replicas=1,devicePlugin.migStrategy=mixed",
        last = true)
class DevicePluginUpgradeIT extends UpgradeFromLastRelease {
    private static final String MIG = "nvidia.com/mig-2g.20gb";

    @Override
    String layout() {
        return "2g.20gb: 3";
    }

    @Override
    List<Workload> offer(Cluster cluster, List<String> gpus) {
        new PluginNode(cluster, "node-2").label("pool=serving");
        new PluginNode(cluster, "node-3").label("pool=notebooks");
        assertWithheld(cluster, gpus.subList(2, 4));
        return List.of(
                workload("mig", true, "node-1", MIG, "exclusive", "device=MIG-"),
                workload("whole", false, "node-1", GPU, "exclusive", "device=GPU-"),
                workload("mps", true, "node-2", GPU, "mps:20", "threads=20"),
                workload("sliced", true, "node-3", GPU, "ts:25", "device=GPU-"));
    }

    @Override
    void assertWithheld(Cluster cluster, List<String> gpus) {
        new PluginNode(cluster, "node-1").awaitAllocatable(Map.of(MIG, 3, GPU, 3 - gpus.size()));
        new PluginNode(cluster, "node-2").awaitAllocatable(Map.of(GPU, 4 * 5));
        new PluginNode(cluster, "node-3").awaitAllocatable(Map.of(GPU, 4 * 4));
    }

    private static Workload workload(
            String name, boolean hasRoom, String node, String resource, String promise, String shows) {
        String command = "[cuda-probe, --expect, '%s', --hold, forever]".formatted(promise);
        return Workload.cuda(
                name,
                hasRoom,
                pod -> PluginNode.pod(pod, command, resource + ": 1", "kubernetes.io/hostname: " + node),
                shows);
    }
}
