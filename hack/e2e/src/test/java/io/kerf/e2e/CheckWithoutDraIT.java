package io.kerf.e2e;

import static io.kerf.e2e.harness.PluginNode.GPU;
import static io.kerf.e2e.harness.Waiting.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.e2e.harness.Check;
import io.kerf.e2e.harness.Cluster;
import io.kerf.e2e.harness.Hardware;
import io.kerf.e2e.harness.OnCluster;
import io.kerf.e2e.harness.PluginNode;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The check in Device Plugin mode, on a cluster with no DRA API. */
@OnCluster(value = OnCluster.WITHOUT_DRA, node = "--gpus a30:" + CheckWithoutDraIT.GPUS)
class CheckWithoutDraIT {
    /** helm test takes the node with the most idle GPUs. Others have up to two, and one of these may still count as held. */
    static final int GPUS = 4;

    private Check check;
    private PluginNode node;

    @BeforeEach
    void findNode(Cluster cluster) {
        check = new Check(cluster);
        node = new PluginNode(cluster, cluster.nodeName());
    }

    @AfterEach
    void putBack(Hardware hardware) {
        check.awaitNothingLeft();
        node.label("pool-");
        awaitSharing(1, "none");
        hardware.awaitUntouched();
    }

    @Test
    void anMpsReplicaIsHeldToItsPart() {
        join("serving", 5, "mps");

        assertThat(check.script("--allow-changes", node.name()).succeeded().out())
                .containsSubsequence(
                        "MPS share of a GPU ok allocation the limit nvidia.com/gpu",
                        "ok memory limit 4915 MiB holds",
                        "20 percent holds: the pod has 10 of 56 SMs");
    }

    @Test
    void helmTestRunsOnAWholeGpuAndOnATimeSlice(Hardware hardware) {
        Map<String, Long> changes = hardware.changes();
        String onThisNode = "name %s ".formatted(node.name());

        assertThat(check.helmTest().succeeded().out()).contains(onThisNode, "whole GPU ok allocation");
        join("notebooks", 4, "time-slicing");
        assertThat(check.helmTest().succeeded().out()).contains(onThisNode, "time-sliced share of a GPU ok allocation");

        assertThat(hardware.changes()).isEqualTo(changes);
    }

    private void join(String pool, int replicas, String strategy) {
        node.label("pool=" + pool);
        awaitSharing(replicas, strategy);
    }

    private void awaitSharing(int replicas, String strategy) {
        node.awaitAllocatable(Map.of(GPU, GPUS * replicas));
        eventually(() -> assertThat(node.labels()).containsEntry("nvidia.com/gpu.sharing-strategy", strategy));
    }
}
