package io.kerf.node;

import static io.kerf.node.TestNode.GPU;
import static io.kerf.node.TestNode.OTHER_GPU;
import static io.kerf.node.TestNode.OTHER_WHOLE;
import static io.kerf.node.TestNode.WHOLE;
import static io.kerf.node.TestNode.eventually;
import static io.kerf.node.TestNode.mig;
import static io.kerf.node.kubelet.wire.HealthStatus.HEALTHY;
import static io.kerf.node.kubelet.wire.HealthStatus.UNHEALTHY;
import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.api.Names;
import io.kerf.api.device.PciAddress;
import io.kerf.node.kubelet.wire.Claim;
import io.kerf.node.kubelet.wire.HealthStatus;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class HealthIT extends WithSimulatedGpus {
    private static final String WITHOUT_RECOVERY_ACTION = "550.127.08";

    @Test
    void aFatalXidLastsThroughFailedQueriesAndARestartAndEndsWithTheRecovery() throws IOException {
        start("--gpus", "h100:2");
        Claim running =
                cluster.store(Allocated.claim("a", List.of(Allocated.share("gpu", WHOLE + "-ts", 10)), List.of()));
        Claim late = cluster.store(Allocated.claim("b", List.of(Allocated.share("gpu", WHOLE + "-ts", 10)), List.of()));
        kubelet.prepare(running, cluster.allocate("neighbour", OTHER_WHOLE));

        machine.gpusim("xid", "0", "119");
        assertThat(kubelet.tryPrepare(late)).contains("unhealthy", "XID 119", "a reset");
        kubelet.prepare(running);
        awaitSick(GPU, "XID 119");
        awaitStream(Map.of(WHOLE + "-ts", UNHEALTHY, OTHER_WHOLE, HEALTHY));

        restart();
        machine.gpusim("fail", "DeviceGetFieldValues", "UNKNOWN", "--gpu", "0");
        awaitSick(GPU, "nvmlDeviceGetFieldValues");
        machine.gpusim("clear");
        awaitSick(GPU, "XID 119");
        assertThat(events(GPU)).contains("XidError").doesNotContain("HardwareHealthy");

        machine.gpusim("heal", "0");
        awaitWell(GPU);
        awaitStream(Map.of(WHOLE + "-ts", HEALTHY, OTHER_WHOLE, HEALTHY));
        eventually(() -> assertThat(events(GPU)).containsOnlyOnce("HardwareHealthy"));
        assertThat(events(OTHER_GPU)).isEmpty();
        kubelet.prepare(late);
    }

    @Test
    void aPodEndsOnACardThatNeedsAResetAndItsPartitionGoesAfterwards() throws IOException {
        start("--gpus", "h100:2");
        Claim claim = cluster.allocate("train", mig("1g10gb-at6"));
        kubelet.prepare(claim);

        machine.gpusim("fail", "ComputeInstanceDestroy", "RESET_REQUIRED");
        kubelet.unprepare(claim);
        assertThat(machine.instances()).hasSize(1);

        machine.gpusim("clear");
        eventually(() -> assertThat(machine.instances()).isEmpty());
    }

    @Test
    void aClaimThatNeverGotItsSpecDoesNotStartOnASickGpu() throws IOException {
        start("--gpus", "h100:2");
        Claim claim = cluster.allocate("train", WHOLE);
        kubelet.prepare(claim);
        machine.gpusim("xid", "0", "119");
        awaitSick(GPU, "XID 119");

        stopAgent();
        Files.delete(node.spec(claim));
        restart();

        assertThat(kubelet.tryPrepare(claim)).contains("XID 119");
        assertThat(node.spec(claim)).doesNotExist();
    }

    @Test
    void applicationAndInformationalErrorsChangeNothing() throws IOException {
        start("--gpus", "h100:2");
        for (int xid : List.of(8, 13, 31, 32, 43, 45, 68, 69, 109, 63, 92, 94, 121, 154)) {
            machine.gpusim("xid", "0", "" + xid);
        }
        machine.gpusim("recovery", "0", "imex");
        machine.gpusim("ecc", "0", "single");
        machine.gpusim("ecc", "1", "double");

        awaitSick(OTHER_GPU, "double-bit ECC");
        kubelet.prepare(cluster.allocate("train", WHOLE));
        awaitPolls();
        assertThat(events(GPU)).isEmpty();
    }

    @Test
    void aFaultThatStruckWhileNobodyWatchedShowsByItsRecoveryAction() throws IOException {
        build("--gpus", "h100:2");
        machine.gpusim("xid", "0", "79");
        restart();
        awaitSick(GPU, "a reboot of the node");
    }

    @Test
    void aPartitionsFaultSparesItsNeighboursAndEndsWithIt() throws IOException {
        start("--gpus", "h100:2");
        Claim victim = cluster.allocate("victim", mig("1g10gb-at6"));
        kubelet.prepare(victim);
        String instance = machine.firstGpu().at("/instances/0/gi").toString();
        kubelet.prepare(cluster.allocate("neighbour", mig("3g40gb-at0")));

        machine.gpusim("xid", "0", "61", "--gi", instance);
        cluster.awaitStatus(
                GPU,
                status -> assertThat(status.currentState().sickPartitions())
                        .map(sick -> sick.slot() + ": " + sick.message())
                        .containsExactly("1g.10gb at 6: XID 61"));
        eventually(() -> assertThat(events(GPU)).containsExactly("PartitionUnhealthy"));
        restart();
        awaitStream(Map.of(mig("1g10gb-at6"), UNHEALTHY, mig("3g40gb-at0"), HEALTHY));
        awaitWell(GPU);
        kubelet.prepare(cluster.allocate("beside", mig("1g10gb-at5")));

        kubelet.unprepare(victim);
        kubelet.prepare(cluster.allocate("next", mig("1g10gb-at6")));
        eventually(() -> assertThat(events(GPU)).containsExactlyInAnyOrder("PartitionUnhealthy", "PartitionCleared"));
    }

    @Test
    void aSickFixedPartitionIsRefusedUntilItsGpuHasRecovered() throws IOException {
        start("--gpus", "h100:2");
        machine.smi("-i", "0", "-mig", "1");
        machine.smi("mig", "-i", "0", "-cgi", "7g.80gb", "-C");
        String instance = machine.firstGpu().at("/instances/0/gi").toString();
        Claim claim = cluster.allocate("train", mig("7g80gb-at0"));

        machine.gpusim("xid", "0", "61", "--gi", instance);
        assertThat(kubelet.tryPrepare(claim)).contains("partition 7g.80gb at 0", "XID 61");
        machine.gpusim("xid", "0", "95", "--gi", instance);
        awaitSick(GPU, "in partition 7g.80gb at 0");

        machine.gpusim("heal", "0");
        kubelet.prepare(claim);
    }

    @Test
    void withoutARecoveryActionOnlyMaintenanceOrARebootHeals() throws IOException {
        start("--gpus", "a30:2", "--driver", WITHOUT_RECOVERY_ACTION);
        machine.gpusim("xid", "0", "74");
        awaitSick(GPU, "reboot the node");
        restart();
        assertThat(kubelet.tryPrepare(cluster.allocate("train", WHOLE))).contains("XID 74");

        label(Names.MAINTENANCE_LABEL, "true");
        cluster.awaitCondition(GPU, "DriverReady", "False", "maintenance");
        label(Names.MAINTENANCE_LABEL, null);
        awaitWell(GPU);

        machine.gpusim("xid", "0", "74");
        awaitSick(GPU, "XID 74");
        stopAgent();
        machine.gpusim("reboot");
        restart();
        awaitWell(GPU);
    }

    @Test
    void aGpuIsOfferedOnlyOnceItHasJoinedItsFabric() throws IOException {
        start("--gpus", "h100:2");
        machine.gpusim("fabric", "0", "in-progress");
        awaitSick(GPU, "has not joined");
        machine.gpusim("fabric", "0", "failed");
        awaitSick(GPU, "failed to join");
        machine.gpusim("fabric", "0", "ready");
        awaitWell(GPU);
        assertThat(events(OTHER_GPU)).isEmpty();
    }

    @Test
    void aLostGpuAndAHungOneBlindNoOtherAndComeBack() throws IOException {
        build("--gpus", "h100:4");
        node.callTimeout = Duration.ofSeconds(3);
        restart();
        Claim onLost = cluster.allocate("lost", WHOLE);
        kubelet.prepare(onLost);
        machine.gpusim("lose", "0");
        machine.gpusim("hang", "DeviceGetFieldValues", "--gpu", "2");
        awaitSick(GPU, "GPU_IS_LOST");
        awaitSick(PciAddress.parse("0000:3a:00.0"), "does not answer");

        machine.gpusim("xid", "1", "120");
        awaitSick(OTHER_GPU, "XID 120");
        restart();
        awaitStream(Map.of(WHOLE, UNHEALTHY));
        kubelet.prepare(cluster.allocate("well", "gpu-0000-5d-00-0"));
        kubelet.unprepare(onLost);

        machine.gpusim("heal", "0");
        awaitWell(GPU);
        machine.gpusim("xid", "0", "62");
        awaitSick(GPU, "XID 62");
    }

    private void awaitStream(Map<String, HealthStatus> expected) {
        kubelet.awaitHealth("v1", devices -> devices.equals(expected));
    }
}
