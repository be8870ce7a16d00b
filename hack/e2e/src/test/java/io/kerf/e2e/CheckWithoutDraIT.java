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
@OnCluster(OnCluster.WITHOUT_DRA)
class CheckWithoutDraIT {
    private Check check;
    private PluginNode node;

    @BeforeEach
    void findNode(Cluster cluster) {
        check = new Check(cluster);
        node = new PluginNode(cluster, "node-1");
    }

    @AfterEach
    void putBack(Hardware hardware) {
        check.awaitNothingLeft();
        node.label("pool-");
        node.awaitAllocatable(Map.of(GPU, 1));
        hardware.awaitUntouched();
    }

    @Test
    void anMpsReplicaIsHeldToItsPart() {
        join("serving", 5, "mps");

        assertThat(check.script("--allow-changes", "node-1").succeeded().out())
                .containsSubsequence(
                        "MPS share of a GPU ok allocation the limit nvidia.com/gpu",
                        "ok memory limit 4915 MiB holds",
                        "20 percent holds: the pod has 10 of 56 SMs");
    }

    @Test
    void helmTestRunsOnAWholeGpuAndOnATimeSlice(Hardware hardware) {
        Map<String, Long> changes = hardware.changes();

        assertThat(check.helmTest().succeeded().out()).contains("whole GPU ok allocation");
        join("notebooks", 4, "time-slicing");
        assertThat(check.helmTest().succeeded().out()).contains("time-sliced share of a GPU ok allocation");

        assertThat(hardware.changes()).isEqualTo(changes);
    }

    private void join(String pool, int replicas, String strategy) {
        node.label("pool=" + pool);
        node.awaitAllocatable(Map.of(GPU, replicas));
        eventually(() -> assertThat(node.labels()).containsEntry("nvidia.com/gpu.sharing-strategy", strategy));
    }
}
