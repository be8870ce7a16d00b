package io.kerf.e2e;

import static io.kerf.e2e.harness.Waiting.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.e2e.harness.Check;
import io.kerf.e2e.harness.Cluster;
import io.kerf.e2e.harness.Hardware;
import io.kerf.e2e.harness.Manifests;
import io.kerf.e2e.harness.Namespace;
import io.kerf.e2e.harness.OnCluster;
import io.kerf.e2e.harness.Result;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;

/** The check that someone runs on a real GPU node. */
@OnCluster(value = OnCluster.CONTROL_PLANE, node = "--gpus h100:2")
@Order(1)
class CheckIT {
    private static final String LIBCUDA = "/var/lib/gpusim/usr/lib/x86_64-linux-gnu/libcuda.so.1";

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
    void aPodOfEachKindRunsBesideATenantWhoKeepsItsGpu(Cluster cluster, Namespace namespace, Hardware hardware) {
        offer(cluster, "MIG, MPS, TimeSlicing", "all-1g10gb-ts-percent");
        namespace.apply(Manifests.probe("tenant", "gpu", 1, "exclusive"));
        String taken = namespace.probed("tenant").get("device");

        String report =
                check.script("--allow-changes", cluster.nodeName()).succeeded().out();

        assertThat(report).containsSubsequence("Kerf check", "Kerf doctor", "Pods", "no problem found");
        assertThat(report.substring(report.indexOf(" Pods ")))
                .containsSubsequence(
                        "whole GPU ok allocation",
                        "ok kernel",
                        "ok Triton",
                        "MIG device ok allocation",
                        "ok memory limit 9984 MiB holds",
                        "MPS share of a GPU ok allocation",
                        "ok memory limit 40779 MiB holds",
                        "50 percent holds: the pod has 66 of 132 SMs",
                        "time-sliced share of a GPU ok allocation",
                        "MPS share of a MIG device ok allocation",
                        "50 percent holds: the pod has 8 of 16 SMs",
                        "time-sliced share of a MIG device ok allocation",
                        "VFIO note skipped")
                .doesNotContain(taken);
        assertThat(report).doesNotContain(namespace.name());
        assertThat(cluster.exec("cat", Check.REPORT).out())
                .startsWith("Kerf check")
                .endsWith("no problem found\n");
        assertThat(namespace
                        .get("pod", "tenant")
                        .at("/status/containerStatuses/0/restartCount")
                        .asInt(-1))
                .isZero();
        hardware.awaitUntouched();
    }

    @Test
    void anMpsThatIgnoresItsLimitsFailsWithTheCause(Cluster cluster, Hardware hardware) {
        offer(cluster, "MPS", "all-mps-percent");
        // In this mode a share changes nothing, and the pods that would are spared.
        cluster.exec("nvidia-smi", "-i", "0", "-c", "EXCLUSIVE_PROCESS");
        renameInLibcuda(cluster, "s/CUDA_MPS_(PINNED|ACTIVE)_/CUDA_XXX_\\1_/g");
        try {
            Result result = check.script(cluster.nodeName());

            assertThat(result.status()).as(result.out()).isOne();
            assertThat(result.out())
                    .containsSubsequence(
                            "2 problems:",
                            "MPS share of a GPU: the memory limit of 40779 MiB does not hold: 40843 MiB were allocated",
                            "MPS share of a GPU: the MPS thread limit of 50 percent does not hold",
                            "the pod has 132 of 132 SMs");
        } finally {
            renameInLibcuda(cluster, "s/CUDA_XXX_/CUDA_MPS_/g");
            cluster.exec("nvidia-smi", "-i", "0", "-c", "DEFAULT");
        }
        hardware.awaitUntouched();
    }

    @Test
    void anInterruptedCheckTakesItsPodAndClaimWithIt(Cluster cluster) {
        String interrupt = """
            %s %s >/dev/null &
            until kubectl get pods --namespace kerf --output name | grep -q kerf-check-gpu-; do
              kill -0 $! || exit
              sleep 0.5
            done
            kill $!
            wait $!
            """.formatted(String.join(" ", Check.SCRIPT), cluster.nodeName());

        Result result = cluster.tryExec("", List.of("sh", "-c", interrupt));

        assertThat(result.status()).as(result.err()).isEqualTo(130);
    }

    @Test
    void aPodThatCannotBePreparedFailsWithTheNodesWords(Cluster cluster, Hardware hardware) {
        cluster.exec("gpusim", "fail", "DeviceCreateGpuInstance", "INSUFFICIENT_RESOURCES");
        try {
            Result result = check.script("--allow-changes", cluster.nodeName());

            assertThat(result.status()).as(result.out()).isOne();
            assertThat(result.out())
                    .containsSubsequence("1 problem:", "MIG device: the pod does not start", "INSUFFICIENT_RESOURCES");
        } finally {
            cluster.exec("gpusim", "clear");
        }
        hardware.awaitUntouched();
    }

    @Test
    void aNodeThatIsNotThereIsAProblem() {
        Result result = check.script("nowhere");

        assertThat(result.status()).isOne();
        assertThat(result.out()).contains("the cluster has no node \"nowhere\"");
    }

    static void offer(Cluster cluster, String offers, String deviceClass) {
        cluster.apply(Manifests.gpuClass(
                "all", "{names: %s, offers: [%s]}".formatted(cluster.names("physicalgpus"), offers)));
        cluster.awaitDeviceClass(deviceClass);
        eventually(() -> assertThat(cluster.list("resourceslices").toString()).contains("gpu-0000-2a-00-0-mps"));
    }

    /** So that it looks for a variable or a library that is not there. */
    static void renameInLibcuda(Cluster cluster, String expression) {
        cluster.exec("env", "LC_ALL=C", "sed", "--follow-symlinks", "-E", "-i", expression, LIBCUDA);
    }
}
