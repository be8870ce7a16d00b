package io.kerf.node;

import static io.kerf.node.TestNode.GPU;
import static io.kerf.node.TestNode.OTHER_WHOLE;
import static io.kerf.node.TestNode.WHOLE;
import static io.kerf.node.TestNode.eventually;
import static io.kerf.node.TestNode.mig;
import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.adapter.nvidia.HostPaths;
import io.kerf.adapter.nvidia.NvidiaAdapter;
import io.kerf.api.Names;
import io.kerf.api.adapter.Adapter;
import io.kerf.api.device.DeviceId;
import io.kerf.node.kubelet.wire.Claim;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.json.JsonMapper;

/** The agent with the real NVIDIA adapter, on simulated GPUs. */
class NvidiaNodeIT {
    @TempDir
    Path root;

    private Simulator machine;
    private Adapter adapter;
    private TestNode node;
    private FakeCluster cluster;
    private FakeKubelet kubelet;

    private void build(String... options) {
        machine = Simulator.init(root.resolve("m"), options);
        node = new TestNode(machine.root());
        cluster = node.cluster;
        kubelet = node.kubelet;
    }

    private void start() throws IOException {
        adapter = new NvidiaAdapter(new HostPaths(machine.root(), Path.of("/"), Path.of("/proc"), Path.of("/sys")));
        node.start(adapter);
    }

    /** Leaves the agent stopped. */
    private void reboot() throws IOException {
        node.stop();
        adapter.disconnect();
        machine.gpusim("reboot");
        Files.move(node.cdi, root.resolve("lost-cdi"));
    }

    @AfterEach
    void stop() {
        machine.gpusim("clear");
        node.close();
        adapter.disconnect();
    }

    @ParameterizedTest
    @CsvSource({
        "h100, h100-80gb-hbm3, 3g40gb-at4 2g20gb-at0 1g10gb-at2 1g10gb-at3",
        "a100-40, a100-sxm4-40gb, 3g20gb-at4 2g10gb-at0 1g5gb-at2 1g5gb-at3",
        "a30, a30, 2g12gb-at0 1g6gb-at2 1g6gb-at3"
    })
    void oneGpuGoesWholeThenCutThenWhole(String model, String label, String layout) throws IOException {
        build("--gpus", model + ":1");
        start();
        cluster.awaitCondition(GPU, "ModeSwitchable", "True", "");
        assertThat(cluster.gpu(GPU).getMetadata().getLabels()).containsEntry(Names.DEVICE_LABEL, label);
        Claim before = cluster.allocate("before", WHOLE);
        kubelet.prepare(before);
        assertThat(node.spec(before))
                .content()
                .contains("/dev/nvidia-uvm", "libcuda.so")
                .doesNotContain("nvidia-caps");
        kubelet.unprepare(before);

        List<String> slots = List.of(layout.split(" "));
        Claim[] parts =
                slots.stream().map(slot -> cluster.allocate(slot, mig(slot))).toArray(Claim[]::new);
        kubelet.prepare(parts);
        assertThat(machine.instances())
                .containsExactlyInAnyOrderElementsOf(slots.stream()
                        .map(slot -> DeviceId.of(mig(slot)).slot().toString())
                        .toList());
        assertThat(Stream.of(parts).flatMap(this::capabilityNodes))
                .hasSize(2 * parts.length)
                .doesNotHaveDuplicates();
        cluster.awaitStatus(GPU, status -> assertThat(status.holders()).hasSize(parts.length));
        assertThat(cluster.gpu(GPU).getStatus().currentState().fixedPartitions())
                .isEmpty();
        kubelet.unprepare(parts);

        assertThat(machine.migMode()).isFalse();
        kubelet.prepare(cluster.allocate("after", WHOLE));
    }

    @ParameterizedTest
    @ValueSource(strings = {"h100", "a100-80"})
    void afterARebootClaimsGetTheirDevicesBack(String model) throws IOException {
        build("--gpus", model + ":2");
        start();
        Claim[] claims = {
            cluster.allocate("large", mig("3g40gb-at4")),
            cluster.allocate("small", mig("1g10gb-at0")),
            cluster.allocate("whole", OTHER_WHOLE)
        };
        kubelet.prepare(claims);
        reboot();
        assertThat(machine.instances()).isEmpty();

        start();
        kubelet.prepare(claims);
        assertThat(machine.instances()).containsExactlyInAnyOrder("3g.40gb at 4", "1g.10gb at 0");
        assertThat(claims).allSatisfy(claim -> assertThat(node.spec(claim)).exists());
        kubelet.unprepare(claims);
        assertThat(machine.migMode()).isFalse();
    }

    @Test
    void aDeviceGivenToTwoClaimsServesOnlyTheFirst() throws IOException {
        build("--gpus", "h100:1");
        start();
        Claim first = cluster.allocate("first", mig("3g40gb-at0"));
        Claim twin = cluster.allocate("twin", mig("3g40gb-at0"));
        kubelet.prepare(first);
        assertThat(List.of(twin, cluster.allocate("inside", mig("1g10gb-at3")), cluster.allocate("whole", WHOLE)))
                .allSatisfy(claim -> assertThat(kubelet.tryPrepare(claim)).contains("held by claim team/first"));

        kubelet.unprepare(first);
        kubelet.prepare(twin);
        kubelet.unprepare(first);
        assertThat(machine.instances()).containsExactly("3g.40gb at 0");
    }

    @Test
    void aCallHungOnOneGpuHoldsUpNoneOfTheOtherSeven() throws IOException {
        build("--gpus", "h100:8");
        node.callTimeout = Duration.ofSeconds(5);
        start();
        Claim stuck = cluster.allocate("stuck", mig("1g10gb-at0"));
        Claim[] others = Stream.of("2a", "3a", "5d", "9a", "ab", "ba", "db")
                .map(bus -> cluster.allocate("on-" + bus, "mig-0000-" + bus + "-00-0-1g10gb-at0"))
                .toArray(Claim[]::new);
        machine.gpusim("hang", "DeviceCreateGpuInstanceWithPlacement", "--gpu", "0");

        assertThat(kubelet.tryPrepare(stuck)).contains("GPU 0000:18:00.0 does not answer");
        kubelet.prepare(others);
        cluster.awaitCondition(GPU, "HardwareHealthy", "False", "does not answer");

        machine.gpusim("clear");
        cluster.awaitCondition(GPU, "HardwareHealthy", "True", "");
        kubelet.prepare(stuck);
        assertThat(machine.instances()).containsExactly("1g.10gb at 0");
    }

    @Test
    void claimsAreReleasedWhileTheDriverIsMissing() throws IOException {
        build("--gpus", "a100-80:2");
        start();
        Claim part = cluster.allocate("part", mig("1g10gb-at0"));
        Claim whole = cluster.allocate("whole", OTHER_WHOLE);
        kubelet.prepare(part, whole);
        reboot();
        Path libraries = machine.root().resolve("usr/lib");
        Path hidden = Files.move(libraries, root.resolve("hidden"));

        start();
        cluster.awaitCondition(GPU, "DriverReady", "False", "libnvidia-ml");
        assertThat(kubelet.tryPrepare(whole)).contains("libnvidia-ml");
        kubelet.unprepare(part, whole, whole.toBuilder().setUid("unknown").build());

        Files.move(hidden, libraries);
        eventually(() -> assertThat(node.records).isEmptyDirectory());
        assertThat(machine.migMode()).isFalse();
    }

    @Test
    void anAmpereGpuInAVirtualMachineIsNeverAskedToSwitch() throws IOException {
        build("--gpus", "a100-80:1", "--vm");
        machine.smi("-mig", "1");
        machine.gpusim("reboot");
        machine.gpusim("calls", "--reset");
        start();
        cluster.awaitCondition(GPU, "ModeSwitchable", "False", "");

        Claim part = cluster.allocate("part", mig("1g10gb-at0"));
        kubelet.prepare(part);
        kubelet.unprepare(part);
        assertThat(kubelet.tryPrepare(cluster.allocate("whole", WHOLE))).contains("leave the partitioned mode");
        assertThat(machine.calls("DeviceSetMigMode")).isZero();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aBlockedSwitchLeavesNothingPendingAndWorksOnceTheHolderLeaves(boolean migMode) throws IOException {
        build("--gpus", "a100-80:1");
        machine.smi("-mig", migMode ? "1" : "0");
        machine.gpusim("hold", "0");
        start();
        Claim claim = cluster.allocate("train", migMode ? WHOLE : mig("1g10gb-at0"));

        assertThat(kubelet.tryPrepare(claim)).contains("holds the GPU");
        cluster.awaitCondition(GPU, "ModeSwitchable", "False", "holds the GPU");
        assertThat(machine.firstGpu().path("migPending").booleanValue()).isEqualTo(migMode);
        assertThat(node.records).isEmptyDirectory();

        machine.gpusim("release", "0");
        kubelet.prepare(claim);
        cluster.awaitCondition(GPU, "ModeSwitchable", "True", "");
    }

    @Test
    void partitionsMadeByHandAreReportedUsedAndNeverDestroyed() throws IOException {
        build("--gpus", "h100:1");
        machine.smi("-mig", "1");
        machine.smi("mig", "-cgi", "3g.40gb:4", "-C");
        start();
        awaitFixed("3g.40gb at 4");

        assertThat(kubelet.tryPrepare(cluster.allocate("whole", WHOLE))).contains("3g.40gb at 4", "did not make");
        assertThat(kubelet.tryPrepare(cluster.allocate("inside", mig("1g10gb-at5"))))
                .contains("did not make");
        Claim[] claims = {cluster.allocate("fixed", mig("3g40gb-at4")), cluster.allocate("beside", mig("2g20gb-at0"))};
        kubelet.prepare(claims);

        machine.smi("mig", "-cgi", "1g.10gb:2");
        awaitFixed("3g.40gb at 4", "1g.10gb at 2");
        assertThat(kubelet.tryPrepare(cluster.allocate("half", mig("1g10gb-at2"))))
                .contains("unusable");
        kubelet.unprepare(claims);
        assertThat(machine.instances()).containsExactlyInAnyOrder("3g.40gb at 4", "1g.10gb at 2 (half made)");

        machine.smi("mig", "-dci");
        machine.smi("mig", "-dgi");
        awaitFixed();
    }

    private void awaitFixed(String... slots) {
        cluster.awaitStatus(
                GPU,
                status -> assertThat(status.currentState().fixedPartitions())
                        .extracting(partition -> partition.slot().toString())
                        .containsExactlyInAnyOrder(slots));
    }

    private Stream<String> capabilityNodes(Claim claim) {
        return JsonMapper.shared().readTree(node.spec(claim)).findValuesAsString("path").stream()
                .filter(path -> path.startsWith("/dev/nvidia-caps/"));
    }
}
