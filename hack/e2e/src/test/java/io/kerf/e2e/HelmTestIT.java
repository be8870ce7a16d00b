package io.kerf.e2e;

import static io.kerf.e2e.CheckIT.offer;
import static io.kerf.e2e.CheckIT.renameInLibcuda;
import static io.kerf.e2e.harness.Waiting.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.e2e.harness.Check;
import io.kerf.e2e.harness.Cluster;
import io.kerf.e2e.harness.Hardware;
import io.kerf.e2e.harness.Namespace;
import io.kerf.e2e.harness.OnCluster;
import io.kerf.e2e.harness.Result;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** helm test, which chooses its node among all of the cluster's. */
@OnCluster
class HelmTestIT {
    private Check check;

    @BeforeEach
    void findCheck(Cluster cluster) {
        check = new Check(cluster);
    }

    @AfterEach
    void nothingIsLeft() {
        check.awaitNothingLeft();
    }

    @Test
    void helmTestChangesNoSettingAndPassesOnBusyGpus(Cluster cluster, Namespace namespace, Hardware hardware) {
        offer(cluster, "MPS", "all-mps-percent");
        hardware.awaitUntouched();
        Map<String, Long> changes = hardware.changes();

        assertThat(check.helmTest().succeeded().out())
                .containsSubsequence(
                        "whole GPU ok allocation",
                        "ok kernel",
                        "it would cut a MIG device, which needs --allow-changes",
                        "it would set the compute mode to EXCLUSIVE_PROCESS",
                        "no problem found");
        assertThat(hardware.changes()).isEqualTo(changes);

        namespace.run("tenant", "gpu", 2);
        eventually(() -> assertThat(cluster.list("physicalgpus"))
                .allSatisfy(gpu -> assertThat(gpu.at("/status/holders")).hasSize(1)));
        assertThat(check.helmTest().succeeded().out())
                .containsSubsequence("whole GPU note skipped other pods use", "No pod was tried");
    }

    @Test
    void onlyWhoeverNamesACordonedNodeChecksIt(Cluster cluster) {
        cluster.kubectl("cordon", "node-1");
        try {
            assertThat(check.helmTest().succeeded().out()).contains("No pod was tried: Kerf serves no NVIDIA GPU");
            assertThat(check.script("node-1").succeeded().out()).contains("ok kernel");
        } finally {
            cluster.kubectl("uncordon", "node-1");
        }
    }

    @Test
    void helmTestFailsWithTheCause(Cluster cluster) {
        renameInLibcuda(cluster, "s/ptxjitcompiler/xxxjitcompiler/g");
        try {
            Result result = check.helmTest();

            assertThat(result.status()).as(result.out()).isOne();
            assertThat(result.out()).contains("cuModuleLoadData failed with CUDA_ERROR_JIT_COMPILER_NOT_FOUND");
        } finally {
            renameInLibcuda(cluster, "s/xxxjitcompiler/ptxjitcompiler/g");
        }
    }
}
