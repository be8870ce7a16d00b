package io.kerf.node;

import static io.kerf.node.TestNode.GPU;
import static io.kerf.node.TestNode.WHOLE;
import static io.kerf.node.TestNode.eventually;
import static io.kerf.node.TestNode.mig;
import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.adapter.nvidia.NvidiaAdapter;
import io.kerf.api.config.SharingConfig;
import io.kerf.api.device.Strategy;
import io.kerf.kube.v1alpha1.PhysicalGPUStatus.Holder;
import io.kerf.node.kubelet.wire.Claim;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class MpsIT extends WithSharedGpus {
    @Test
    void oneDaemonServesSeparateClaimsWithTheirOwnLimitsUntilTheLastEnds() throws IOException {
        start("--gpus", "h100:1");
        machine.smi("-c", "PROHIBITED");
        Claim first = share("first", MPS, 30);
        Claim second = share(
                "second", MPS, 50, Allocated.config("FromClaim", new SharingConfig.Mps(null, 90, 1024L, Map.of())));
        kubelet.prepare(first, second);

        List<Long> daemon = daemons();
        assertThat(daemon).hasSize(1);
        assertThat(machine.status().at("/mpsDaemons/0/multiUser").booleanValue())
                .isTrue();
        assertThat(setting("computeMode")).isEqualTo("ExclusiveProcess");
        assertThat(probe(first)).contains("mps=yes threads=30 memory-limit=24467");
        assertThat(probe(second)).contains("mps=yes threads=50 memory-limit=1024");
        cluster.awaitStatus(
                GPU,
                status -> assertThat(status.holders())
                        .extracting(holder -> holder.claim() + " " + holder.device())
                        .containsExactlyInAnyOrder("first " + MPS, "second " + MPS));

        kubelet.unprepare(first);
        restartNode();
        kubelet.prepare(second);
        assertThat(daemons()).isEqualTo(daemon);
        assertThat(probe(second)).contains("mps=yes threads=50");

        kubelet.unprepare(second);
        assertNothingRemains();
        assertThat(setting("computeMode")).isEqualTo("Prohibited");
    }

    @Test
    void aPartitionIsCutForItsFirstShareAndDestroyedAfterItsLast() throws IOException {
        start("--gpus", "h100:1");
        Claim first = share("first", SMALL_MPS, 50);
        Claim second = share("second", SMALL_MPS, 25);
        Claim neighbour = share("neighbour", mig("3g40gb-at0-mps"), 10);
        kubelet.prepare(first);
        kubelet.prepare(second, neighbour);
        assertThat(daemons()).hasSize(2);
        assertThat(mounted(first, "/dev/shm"))
                .isEqualTo(mounted(second, "/dev/shm"))
                .isNotEqualTo(mounted(neighbour, "/dev/shm"));

        kubelet.unprepare(first, neighbour);
        assertThat(machine.instances()).containsExactly("1g.10gb at 6");
        assertThat(probe(second)).contains("device=MIG-", "mps=yes threads=25 memory-limit=2496");
        kubelet.unprepare(second);
        assertNothingRemains();
        assertThat(machine.migMode()).isFalse();
    }

    @Test
    void aPartitionThatKerfDidNotMakeOutlivesItsShares() throws IOException {
        start("--gpus", "h100:1");
        machine.smi("-mig", "1");
        machine.smi("mig", "-cgi", "1g.10gb:6", "-C");
        Claim[] shares = {share("first", SMALL_MPS, 50), share("second", SMALL_MPS, 50)};
        kubelet.prepare(shares);
        kubelet.unprepare(shares);
        assertThat(daemons()).isEmpty();
        assertThat(machine.instances()).containsExactly("1g.10gb at 6");
    }

    /** The daemon of 535 lists a server that is still starting, and cannot be asked for its status. */
    @ParameterizedTest
    @CsvSource({"535.261.03", "580.105.08"})
    void aServerThatCannotStartFailsThePrepareWithItsLogLineAndLeavesNothing(String driver) throws IOException {
        start("--gpus", "h100:1", "--driver", driver);
        machine.gpusim("break-mps", "0");
        for (String device : List.of(MPS, SMALL_MPS)) {
            assertThat(kubelet.tryPrepare(share(device, device, 30)))
                    .contains("the MPS server does not start", "Failed to start : unknown error");
            assertNothingRemains();
            assertThat(setting("computeMode")).isEqualTo("Default");
            assertThat(machine.migMode()).isFalse();
        }
        machine.gpusim("clear");
        kubelet.prepare(share("later", MPS, 30));
    }

    @Test
    void aDeadDaemonReturnsInTheSameFoldersWithoutTheNodeAndAfterTheSupervisorsRestart() throws IOException {
        start("--gpus", "h100:1");
        Claim claim = share("claim", MPS, 30);
        kubelet.prepare(claim);
        stopNode();
        List<Path> folders = List.of(mounted(claim, "/run/nvidia-mps"), mounted(claim, "/dev/shm"));
        Path segment = Files.writeString(folders.getLast().resolve("segment"), "the pod's own");
        Object pipesInode = Files.getAttribute(folders.getFirst(), "unix:ino");

        long killed = daemons().getFirst();
        ProcessHandle.of(killed).orElseThrow().destroyForcibly();
        eventually(() -> assertThat(daemons()).hasSize(1).doesNotContain(killed));
        eventually(() -> assertThat(probe(claim)).contains("mps=yes threads=30 memory-limit=24467"));

        supervisor.close();
        assertThat(daemons()).isEmpty();
        startSupervisor();
        eventually(() -> assertThat(probe(claim)).contains("mps=yes threads=30 memory-limit=24467"));
        assertThat(segment).hasContent("the pod's own");
        assertThat(Files.getAttribute(folders.getFirst(), "unix:ino")).isEqualTo(pipesInode);
    }

    @Test
    void sharesComeBackAfterARebootAndStillRestoreWhatTheFirstFound() throws IOException {
        start("--gpus", "h100:1");
        Claim[] shares = {share("first", SMALL_MPS, 40), share("second", SMALL_MPS, 60)};
        kubelet.prepare(shares);
        stopNode();
        supervisor.close();
        machine.gpusim("reboot");
        Files.move(mpsDirectory, root.resolve("lost"));
        startSupervisor();
        restartNode();

        kubelet.prepare(shares);
        assertThat(probe(shares[1])).contains("mps=yes threads=60");
        kubelet.unprepare(shares);
        assertNothingRemains();
        assertThat(machine.migMode()).isFalse();
    }

    @Test
    void linksInTheTenantsFoldersAreNeverFollowed() throws IOException {
        start("--gpus", "h100:1");
        Claim claim = share("claim", MPS, 30);
        kubelet.prepare(claim);
        Path outside = Files.createDirectory(root.resolve("outside"));
        Path file = Files.writeString(outside.resolve("file"), "kept");
        Path pipes = mounted(claim, "/run/nvidia-mps");
        supervisor.close();
        Files.createSymbolicLink(pipes.resolve("nvidia-cuda-mps-control.pid"), file);
        Files.createSymbolicLink(Files.createDirectory(pipes.resolve("control")).resolve("link"), outside);
        Files.createSymbolicLink(mounted(claim, "/dev/shm").resolve("link"), outside);

        startSupervisor();
        eventually(() -> assertThat(probe(claim)).contains("mps=yes"));
        kubelet.unprepare(claim);
        assertNothingRemains();
        assertThat(file).hasContent("kept");
    }

    @Test
    void withoutTheSupervisorAReleaseSucceedsAndAPrepareSaysWhyNot() throws IOException {
        start("--gpus", "h100:1");
        Claim claim = share("claim", MPS, 30);
        kubelet.prepare(claim);
        supervisor.close();
        kubelet.unprepare(claim);
        assertNothingRemains();

        assertThat(kubelet.tryPrepare(claim)).contains("kerf-mps", "is not running on this node");
        stopNode();
        adapter = new NvidiaAdapter(paths());
        node.start(adapter);
        assertThat(kubelet.tryPrepare(claim)).contains("MPS is turned off", "mps.enabled");
        assertNothingRemains();
        assertThat(setting("computeMode")).isEqualTo("Default");
    }

    @Test
    void theDaemonOfALostGpuEndsAtOnceAndItsModeIsRestoredLater() throws IOException {
        start("--gpus", "h100:1");
        Claim claim = share("claim", MPS, 30);
        kubelet.prepare(claim);
        machine.gpusim("lose", "0");
        kubelet.unprepare(claim);
        assertThat(daemons()).isEmpty();
        machine.gpusim("heal", "0");
        eventually(() -> assertThat(node.record(claim)).doesNotExist());
        assertThat(setting("computeMode")).isEqualTo("Default");
    }

    @ParameterizedTest
    @CsvSource({"535.261.03, false", "550.163.01, false", "555.58.02, true"})
    void olderDriversServeSharesWithTheBestServerThatTheyHave(String driver, boolean multiUser) throws IOException {
        start("--gpus", "h100:1", "--driver", driver);
        Claim[] shares = {share("first", MPS, 30), share("second", MPS, 50)};
        kubelet.prepare(shares);

        assertThat(machine.status().at("/mpsDaemons/0/multiUser").booleanValue())
                .isEqualTo(multiUser);
        assertThat(probe(shares[0])).contains("mps=yes threads=30 memory-limit=24467");
        assertThat(probe(shares[1])).contains("mps=yes threads=50");
        kubelet.unprepare(shares);
        assertNothingRemains();
    }

    @Test
    void beforeVoltaMpsIsNeitherListedNorServed() throws IOException {
        start("--gpus", "p4");
        cluster.awaitStatus(
                GPU, status -> assertThat(status.capabilities().strategies()).containsExactly(Strategy.TIME_SLICING));
        assertThat(kubelet.tryPrepare(share("claim", MPS, 30))).contains("can share only by [TimeSlicing]");
    }

    @Test
    void adminAccessStartsAndEndsNothing() throws IOException {
        start("--gpus", "h100:1");
        Claim admin = cluster.allocateWithAdminAccess("admin", MPS);
        cluster.awaitCondition(GPU, "DriverReady", "True", "");
        kubelet.prepare(admin);
        assertThat(daemons()).isEmpty();
        assertThat(setting("computeMode")).isEqualTo("Default");
        assertThat(node.spec(admin)).content().doesNotContain("CUDA_MPS");

        kubelet.prepare(share("owner", MPS, 100));
        kubelet.unprepare(admin);
        assertThat(daemons()).hasSize(1);
    }

    @Test
    void whatDoesNotFitBesideAShareIsRefusedAndDisturbsNothing() throws IOException {
        start("--gpus", "h100:1");
        Claim holder = share("holder", MPS, 70);
        kubelet.prepare(holder);
        List<Long> daemon = daemons();
        Claim crowd = cluster.store(
                Allocated.claim("crowd", List.of(Allocated.share("gpu", MPS, 1, "mpsClients", "48")), List.of()));

        assertThat(kubelet.tryPrepare(share("more", MPS, 31))).contains("no room for 31 percent", "hold 70");
        assertThat(kubelet.tryPrepare(crowd)).contains("48 more MPS clients", "serves 48", "hold 1");
        assertThat(kubelet.tryPrepare(share("other", TS, 1))).contains("team/holder", "one strategy");
        assertThat(kubelet.tryPrepare(cluster.allocate("whole", WHOLE))).contains("either exclusive or shared");
        assertThat(kubelet.tryPrepare(share("part", SMALL_MPS, 1))).contains("overlaps " + MPS);

        assertThat(daemons()).isEqualTo(daemon);
        kubelet.prepare(share("rest", MPS, 30));
        cluster.awaitStatus(
                GPU,
                status -> assertThat(status.holders())
                        .extracting(Holder::claim)
                        .containsExactlyInAnyOrder("holder", "rest"));
    }

    @Test
    void twoSharesInOneContainerAreRefusedAndInTwoContainersServed() throws IOException {
        start("--gpus", "h100:1");
        Claim first = share("first", MPS, 30);
        Claim second = share("second", MPS, 20);
        cluster.reserve(Allocated.pod("together", "first second"), first, second);
        assertThat(kubelet.tryPrepare(first))
                .contains("container \"c0\" of pod together", "claim first", "claim second", "no other GPU or share");
        assertNothingRemains();

        cluster.reserve(Allocated.pod("apart", "first", "second"), first, second);
        cluster.requests.clear();
        kubelet.prepare(first);
        assertThat(cluster.requests).noneMatch(request -> request.endsWith("/second"));
    }

    @Test
    void eachShareOfOneClaimHasItsOwnLimits() throws IOException {
        start("--gpus", "h100:1");
        Claim claim = cluster.store(Allocated.claim(
                "pair", List.of(Allocated.share("a", MPS, 60), Allocated.share("b", MPS, 40)), List.of()));
        assertThat(kubelet.prepareAll(claim).get(claim.getUid()).getDevicesList())
                .extracting(device -> device.getCdiDeviceIds(0))
                .hasSize(2)
                .doesNotHaveDuplicates();
        assertThat(node.spec(claim)).content().containsSubsequence("PERCENTAGE=60", "PERCENTAGE=40");
        assertThat(kubelet.tryPrepare(share("more", MPS, 1))).contains("hold 100");
        kubelet.unprepare(claim);
        assertNothingRemains();
    }
}
