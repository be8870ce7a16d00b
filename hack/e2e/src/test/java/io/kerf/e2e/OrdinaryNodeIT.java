package io.kerf.e2e;

import static io.kerf.e2e.harness.Manifests.probe;
import static io.kerf.e2e.harness.Waiting.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.e2e.harness.Cluster;
import io.kerf.e2e.harness.Hardware;
import io.kerf.e2e.harness.Kubectl;
import io.kerf.e2e.harness.Namespace;
import io.kerf.e2e.harness.OnCluster;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

/** What a node with NVIDIA's packages has: daemons that hold its GPUs, nvidia-drm, and no nvidia-uvm. */
@OnCluster(value = OnCluster.CONTROL_PLANE, node = "--gpus h100:1,a100-40:1,a30:1,t4:1")
@Order(3)
class OrdinaryNodeIT {
    private static final String A100 = "-0000-2a-00-0";

    @AfterEach
    void undo(Cluster cluster) {
        cluster.exec("sh", "-ec", """
                gpusim module mend nvidia-uvm; gpusim module load nvidia-uvm; gpusim module unload nvidia-drm
                gpusim persistenced off; gpusim fabricmanager off""");
    }

    @Test
    void anA100IsCutWhileTheDaemonsHoldItAndPutBackAfterTheyRestart(
            Cluster cluster, Namespace namespace, Hardware hardware) {
        String startDaemons = "gpusim persistenced on && gpusim fabricmanager on";
        cluster.exec("sh", "-c", startDaemons);
        runOnAPartitionOfTheA100(cluster, namespace);
        assertThat(namespace.probed("part").get("device")).startsWith("MIG-");

        cluster.exec("sh", "-c", startDaemons);
        namespace.kubectl("delete", "pod", "part");
        hardware.awaitUntouched();
    }

    @Test
    void anA100CatchesNoPodThatNeedsASwitchWhileNvidiaDrmIsLoaded(
            Cluster cluster, Namespace namespace, Hardware hardware) {
        cluster.exec("modprobe", "nvidia-drm");
        awaitCondition(cluster, "ModeSwitchable", "False", "nvidia_drm");
        awaitNoDevice(cluster, "mig-0000-2a-00-0");

        // The A100 has this profile too.
        namespace.apply(probe("elsewhere", "gpu-1g10gb", 1, "exclusive"));
        assertThat(namespace.probed("elsewhere").get("device"))
                .isEqualTo(hardware.partitions(hardware.gpu("h100")).getFirst().uuid());
        runOnAPartitionOfTheA100(cluster, namespace);
        namespace.awaitUnschedulable("part");

        cluster.exec("gpusim", "module", "unload", "nvidia-drm");
        assertThat(namespace.probed("part").get("device")).startsWith("MIG-");
        namespace.kubectl("delete", "pods", "--all");
        hardware.awaitUntouched();
    }

    @Test
    void kerfLoadsNvidiaUvmAndOffersNoGpuWhileItCannot(Cluster cluster, Namespace namespace) {
        assertThat(cluster.exec("cat", "/var/log/modprobe.log").lines()).contains("nvidia-uvm");

        cluster.exec("gpusim", "module", "break", "nvidia-uvm");
        awaitCondition(cluster, "DriverReady", "False", "could not insert nvidia-uvm");
        awaitNoDevice(cluster, "gpu-");
        namespace.apply(probe("train", "gpu", 1, "exclusive"));
        namespace.awaitUnschedulable("train");

        cluster.exec("gpusim", "module", "mend", "nvidia-uvm");
        assertThat(namespace.probed("train").get("device")).startsWith("GPU-");
        cluster.waitFor("physicalgpus", cluster.gpuSelector(), "--for=condition=DriverReady");
    }

    /** NVML finds no libcuda in Kerf's image, as in any that has no CUDA. */
    @Test
    void aPodThatSelectsOnNvidiasLabelsRuns(Namespace namespace) {
        namespace.apply(probe("train", "gpu", 1, "exclusive").replace("spec:\n", """
                spec:
                  nodeSelector: {nvidia.com/gpu.present: "true", nvidia.com/cuda.runtime-version.full: "13.0"}
                """));
        assertThat(namespace.probed("train").get("device")).startsWith("GPU-");
    }

    private static void runOnAPartitionOfTheA100(Cluster cluster, Namespace namespace) {
        cluster.awaitDeviceClass("gpu-1g5gb");
        namespace.apply(probe("part", "gpu-1g5gb", 1, "exclusive"));
    }

    private static void awaitCondition(Cluster cluster, String type, String status, String words) {
        eventually(() -> {
            JsonNode condition = Kubectl.condition(cluster.get("physicalgpu", cluster.nodeName() + A100), type);
            assertThat(condition.path("status").asString()).as("%s", condition).isEqualTo(status);
            assertThat(condition.path("message").asString()).contains(words);
        });
    }

    private static void awaitNoDevice(Cluster cluster, String prefix) {
        eventually(() -> assertThat(cluster.list("resourceslices").stream()
                        .flatMap(slice -> slice.at("/spec/devices").valueStream())
                        .map(device -> device.path("name").asString()))
                .noneMatch(name -> name.startsWith(prefix)));
    }
}
