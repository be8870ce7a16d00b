package io.kerf.node;

import static io.kerf.node.TestNode.GPU;
import static io.kerf.node.TestNode.OTHER_GPU;
import static io.kerf.node.TestNode.OTHER_WHOLE;
import static io.kerf.node.TestNode.WHOLE;
import static io.kerf.node.TestNode.mig;
import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.node.kubelet.wire.Claim;
import java.io.IOException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Sound GPUs on which no container could compute, or whose mode cannot be switched. */
class NotReadyIT extends WithPassthrough {
    @ParameterizedTest
    @CsvSource({
        "module unload nvidia-uvm, module load nvidia-uvm, nvidia-uvm",
        "fabricmanager shared, fabricmanager on, fabric partition"
    })
    void theyAreWithheldForAsLongAsTheCauseStands(String cause, String cure, String words) throws IOException {
        machine.gpusim(cause.split(" "));
        restart();
        awaitDriver(GPU, "False", words);
        awaitWell(GPU);
        Claim claim = cluster.allocate("train", WHOLE);
        assertRefusedWithNothingChanged(claim, words);

        machine.gpusim(cure.split(" "));
        awaitDriver(GPU, "True", "the vendor's driver has the GPU");
        kubelet.prepare(claim);
    }

    @ParameterizedTest
    @CsvSource({"module unload nvidia-uvm, nvidia-uvm", "fabricmanager shared, fabric partition"})
    void theyStillServeVirtualMachines(String cause, String words) throws IOException {
        machine.gpusim(cause.split(" "));
        node.expectsPassthrough = true;
        restart();
        awaitDriver(GPU, "True", words);
        cluster.awaitStatus(
                GPU,
                status -> assertThat(status.capabilities().onlyPassesThrough()).isTrue());

        kubelet.prepare(passthrough("guest", WHOLE));
        assertThat(drivers()).containsExactly("vfio-pci", "nvidia");
        assertThat(kubelet.tryPrepare(cluster.allocate("train", OTHER_WHOLE))).contains(words);
    }

    @Test
    void aGpuThatEnteredMigModeBeforeJoiningItsFabricServesPartitionsAndThenAllOfItself() throws IOException {
        machine.gpusim("fabric", "0", "in-progress");
        machine.smi("-i", "0", "-mig", "1");
        machine.gpusim("fabric", "0", "ready");
        startWatching();

        Claim part = cluster.allocate("part", mig("1g10gb-at0"));
        kubelet.prepare(part);
        kubelet.unprepare(part);
        kubelet.prepare(cluster.allocate("whole", WHOLE));
        assertThat(machine.migMode()).isFalse();
    }

    @Test
    void noPodStartsOnACardThatLeavesMigModeAndFailsToJoin() throws IOException {
        machine.gpusim("fabric", "0", "in-progress");
        machine.smi("-i", "0", "-mig", "1");
        machine.gpusim("fabric", "0", "failed");
        startWatching();

        assertThat(kubelet.tryPrepare(cluster.allocate("whole", WHOLE))).contains("failed to join");
    }

    @Test
    void aHeldGpuOffersNoSwitchUntilItsHolderLeavesEvenOverARestart() throws IOException {
        machine.gpusim("hold", "0");
        startWatching();
        assertThat(kubelet.tryPrepare(cluster.allocate("part", mig("1g10gb-at0"))))
                .contains("holds the GPU");
        cluster.awaitCondition(GPU, "ModeSwitchable", "False", "dcgm-exporter");

        restart();
        awaitPolls();
        cluster.awaitCondition(GPU, "ModeSwitchable", "False", "dcgm-exporter");
        cluster.awaitCondition(OTHER_GPU, "ModeSwitchable", "True", "");

        machine.gpusim("release", "0");
        cluster.awaitCondition(GPU, "ModeSwitchable", "True", "");
        assertThat(machine.migMode()).isFalse();
        assertThat(machine.firstGpu().path("migPending").booleanValue()).isFalse();
    }
}
