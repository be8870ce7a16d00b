package io.kerf.node.metrics;

import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.api.adapter.Activity;
import io.kerf.api.adapter.Card;
import io.kerf.api.adapter.DeviceProcess;
import io.kerf.api.adapter.Measure;
import io.kerf.api.adapter.Readings;
import io.kerf.api.adapter.Telemetry;
import io.kerf.api.device.DeviceId;
import io.kerf.api.device.DeviceName;
import io.kerf.api.device.Partition;
import io.kerf.api.device.PciAddress;
import io.kerf.api.device.PciInfo;
import io.kerf.kube.v1alpha1.PhysicalGPUStatus;
import io.kerf.kube.v1alpha1.PhysicalGPUStatus.NodeInfo;
import io.kerf.node.FakeAdapter;
import io.kerf.node.checkpoint.CheckpointSnapshot;
import io.kerf.node.gpu.TelemetrySampler.Sample;
import io.kerf.node.host.RuntimeContainer;
import io.kerf.node.state.GpuReport;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The pods "a" and "b" share a GPU. Process 1 is a's, 2 is b's, and 9 is an MPS server in another pod. */
class UsageMeterTest {
    private static final PciAddress GPU = PciAddress.parse("0000:8f:00.0");
    private static final String SLICED = "gpu-0000-8f-00-0-ts";
    private static final String MIG = "mig-0000-8f-00-0-3g40gb-at4";
    private static final Duration PERIOD = Duration.ofSeconds(5);
    private static final Activity IDLE = new Activity(Duration.ofSeconds(10), 0, false);
    private static final Activity BUSY = new Activity(IDLE.window(), 60, true);
    private static final DeviceProcess IDLE_A = new DeviceProcess(1, 200L, IDLE);
    private static final DeviceProcess IDLE_B = new DeviceProcess(2, 600L, IDLE);
    private static final DeviceProcess BUSY_B = new DeviceProcess(2, 600L, BUSY);

    private final Use a = use("a", "main", SLICED);
    private final Use b = use("b", "main", SLICED);
    private final List<RuntimeContainer> containers = new ArrayList<>();
    private final Map<Measure, Double> values =
            new HashMap<>(Map.of(Measure.MEMORY_USED_BYTES, 1000.0, Measure.BUSY_PERCENT, 70.0));
    private List<Use> uses = List.of(a, b);
    private long now;
    private int listings;
    private boolean runtimeIsDown;
    private UsageMeter meter;

    @TempDir
    Path proc;

    private Duration pause = PERIOD.multipliedBy(3);

    @BeforeEach
    void startPods() throws IOException {
        run(1, "a", "uid-a", "main");
        run(2, "b", "uid-b", "main");
        run(9, "kerf-mps", "uid-mps", "mps");
        meter = new UsageMeter(new ContainerIndex(proc, this::list, PERIOD, () -> now), PERIOD, () -> now);
    }

    @Test
    void anIdlePodIsToldFromABusyOneBesideIt() {
        repeat(4, BUSY, IDLE_A, BUSY_B);

        assertThat(meter.of(a)).isEqualTo(new Measurement("uid-a", 200L, 0.0, Duration.ofSeconds(15)));
        assertThat(meter.of(b)).isEqualTo(new Measurement("uid-b", 600L, 0.6, Duration.ZERO));
        assertThat(listings).isOne();
    }

    @Test
    void aContainerWithNoProcessIsAMeasuredZero() {
        repeat(2, BUSY, BUSY_B);
        assertThat(meter.of(a)).isEqualTo(new Measurement("uid-a", 0L, 0.0, PERIOD));

        sample(IDLE);
        assertThat(meter.of(b).memoryUsedBytes()).isZero();
        assertThat(meter.of(a).idle()).hasSeconds(10);
    }

    @Test
    void workTooSmallForThePercentIsWork() {
        var burst = new Activity(IDLE.window(), 0, true);
        assertStartsAgainAfter(() -> sample(burst, new DeviceProcess(1, 200L, burst)));
    }

    @Test
    void aChangeOfMemoryIsASignOfLife() {
        assertStartsAgainAfter(() -> sample(IDLE, new DeviceProcess(1, 201L, IDLE)));
    }

    @Test
    void aNewProcessIsASignOfLifeInAnyOfThePodsContainers() throws IOException {
        run(3, "a", "uid-a", "sidecar");
        assertStartsAgainAfter(() -> sample(IDLE, IDLE_A, new DeviceProcess(3, 0L, IDLE)));
    }

    @Test
    void aFailedSampleStartsTheCountAgain() {
        assertStartsAgainAfter(() -> {
            meter.forget(GPU);
            assertThat(meter.of(a)).isEqualTo(Measurement.NONE);
        });
    }

    @Test
    void soDoesOneWithoutActivity() {
        assertStartsAgainAfter(() -> {
            sample(null, new DeviceProcess(1, 200L, null));
            assertThat(meter.of(a)).isEqualTo(new Measurement("uid-a", 200L, null, null));
        });
    }

    @Test
    void soDoesOneWhoseWindowDoesNotReachTheLast() {
        assertStartsAgainAfter(() -> now += Duration.ofSeconds(6).toNanos());
    }

    @Test
    void soDoesOneThatTookLong() {
        assertStartsAgainAfter(() -> {
            long beganAt = now + PERIOD.toNanos();
            now = beganAt + Duration.ofSeconds(8).toNanos();
            add(new Readings(0, values, IDLE, List.of(IDLE_A)), beganAt);
        });
    }

    @Test
    void soDoesALateOneWhateverItCovers() {
        repeat(3, IDLE, IDLE_A);
        now += Duration.ofSeconds(21).toNanos();
        assertThat(meter.of(a).idle()).isNull();

        sample(new Activity(Duration.ofHours(1), 0, false), IDLE_A);
        assertThat(meter.of(a).idle()).isZero();
    }

    @Test
    void aLongerPauseThatWasMeantCountsOnlyIfTheWindowCoversIt() {
        pause = PERIOD.multipliedBy(6);
        repeat(3, IDLE, IDLE_A);
        now += PERIOD.multipliedBy(5).toNanos();
        sample(new Activity(pause, 0, false), IDLE_A);
        assertThat(meter.of(a).idle()).isGreaterThan(pause);

        now += PERIOD.multipliedBy(5).toNanos();
        sample(IDLE, IDLE_A);
        assertThat(meter.of(a).idle()).isZero();
    }

    @Test
    void workThatNoProcessDidMayBeAnyones() {
        assertStartsAgainAfter(() -> {
            sample(BUSY, IDLE_A, IDLE_B);
            assertThat(meter.of(a)).isEqualTo(new Measurement("uid-a", 200L, null, null));
        });
    }

    @Test
    void soMayThatOfAProcessWhichEndedUnseen() {
        sample(BUSY, IDLE_A, BUSY_B, new DeviceProcess(404, 0L, BUSY));

        assertThat(meter.of(a)).isEqualTo(new Measurement("uid-a", 200L, null, null));
        assertThat(meter.of(b).utilization()).isEqualTo(0.6);
    }

    @Test
    void aProcessOfUnknownOwnerLeavesNobodyIdleEvenIfItRests() {
        repeat(2, IDLE, IDLE_A, new DeviceProcess(404, 50L, IDLE));

        assertThat(meter.of(a)).isEqualTo(new Measurement("uid-a", null, 0.0, null));
    }

    @Test
    void underMpsMemoryIsEachPodsButWorkIsNobodys() {
        repeat(2, BUSY, IDLE_A, IDLE_B, new DeviceProcess(9, 30L, BUSY));
        assertThat(meter.of(a)).isEqualTo(new Measurement("uid-a", 200L, null, null));

        repeat(2, IDLE, IDLE_A, IDLE_B, new DeviceProcess(9, 30L, IDLE));
        assertThat(meter.of(b)).isEqualTo(new Measurement("uid-b", 600L, 0.0, PERIOD));
    }

    @Test
    void anMpsClientIsNotIdleBecauseTheDriverNamesAnother() {
        Use unnamed = use("a", "main", "gpu-0000-8f-00-0-mps");
        uses = List.of(unnamed, use("b", "main", "gpu-0000-8f-00-0-mps"));

        repeat(4, BUSY, IDLE_A, BUSY_B);

        assertThat(meter.of(unnamed)).isEqualTo(new Measurement("uid-a", 200L, null, null));
    }

    @Test
    void aServerThatHidesItsClientsLeavesTheirMemoryUnknown() {
        sample(IDLE, new DeviceProcess(9, 800L, IDLE));

        assertThat(meter.of(a).memoryUsedBytes()).isNull();
    }

    @Test
    void aNeighbourThatHasEndedDoesNotDisturbTheCount() throws IOException {
        repeat(2, BUSY, IDLE_A, BUSY_B);
        uses = List.of(a);
        Files.delete(proc.resolve("2/cgroup"));

        sample(BUSY, IDLE_A, new DeviceProcess(2, 0L, BUSY));

        assertThat(meter.of(a)).isEqualTo(new Measurement("uid-a", 200L, 0.0, Duration.ofSeconds(10)));
    }

    @Test
    void aPodThatHasAPartitionAloneHasItsActivity() throws IOException {
        run(3, "a", "uid-a", "sidecar");
        Use main = use("a", "main", MIG);
        Use sidecar = use("a", "sidecar", MIG);
        uses = List.of(main, sidecar);
        values.put(Measure.ENGINE_ACTIVE_PERCENT, 60.0);

        sample(BUSY, new DeviceProcess(1, 200L, null));
        assertThat(meter.of(main)).isEqualTo(new Measurement("uid-a", 200L, 0.6, Duration.ZERO));
        assertThat(meter.of(sidecar)).isEqualTo(new Measurement("uid-a", 0L, 0.0, Duration.ZERO));

        sample(IDLE, new DeviceProcess(1, 200L, null));
        assertThat(meter.of(main)).isEqualTo(new Measurement("uid-a", 200L, 0.0, PERIOD));
    }

    @Test
    void onASharedPartitionWorkIsNobodys() {
        uses = List.of(use("a", "main", MIG + "-ts"), use("b", "main", MIG + "-ts"));

        sample(BUSY, new DeviceProcess(2, 600L, null));

        assertThat(meter.of(uses.getFirst())).isEqualTo(new Measurement("uid-a", 0L, null, null));
    }

    @Test
    void anAdapterThatKnowsNoProcessesMeasuresOnlyAPodThatIsAloneAndNeverIdleness() {
        values.put(Measure.BUSY_PERCENT, 0.0);
        add(new Readings(0, values), now);
        assertThat(meter.of(a)).isEqualTo(new Measurement("uid-a", null, null, null));

        uses = List.of(a);
        add(new Readings(0, values), now);
        assertThat(meter.of(a)).isEqualTo(new Measurement("uid-a", 1000L, 0.0, null));
    }

    @Test
    void aContainerWithTwoSharesOfADeviceCountsOnce() {
        uses = List.of(b, new Use("team", "b", "main", "second", b.device(), 0.1));

        sample(BUSY, BUSY_B);

        assertThat(uses).map(meter::of).containsOnly(new Measurement("uid-b", 300L, 0.3, Duration.ZERO));
    }

    @Test
    void aPodIsNotIdleBeforeItsContainersExist() {
        uses = List.of(a, use("a", "pulling", SLICED), use("c", "main", SLICED));

        repeat(3, IDLE, IDLE_A);

        assertThat(uses).map(use -> meter.of(use).idle()).containsOnlyNulls();
    }

    @Test
    void aPodThatTakesAnothersNameStartsFromZero() throws IOException {
        repeat(3, IDLE);
        run(5, "a", "uid-new", "main");

        repeat(11, IDLE);

        assertThat(meter.of(a)).isEqualTo(new Measurement("uid-new", 0L, 0.0, PERIOD));
    }

    @Test
    void withoutTheRuntimeSharesHaveNoMemoryAndAreNotIdle() {
        runtimeIsDown = true;

        repeat(2, IDLE, IDLE_A, IDLE_B);

        assertThat(meter.of(a)).isEqualTo(new Measurement(null, null, 0.0, null));
    }

    /** The count is at most one period old at the next sample, though it was longer before. */
    private void assertStartsAgainAfter(Runnable event) {
        repeat(4, IDLE, IDLE_A);
        assertThat(meter.of(a).idle()).hasSeconds(15);

        event.run();
        sample(IDLE, IDLE_A);
        assertThat(meter.of(a).idle()).isLessThanOrEqualTo(PERIOD);

        repeat(2, IDLE, IDLE_A);
        assertThat(meter.of(a).idle()).isGreaterThan(PERIOD);
    }

    private static Use use(String pod, String container, String device) {
        return new Use("team", pod, container, pod, DeviceName.of(device), 0.5);
    }

    /** The node is itself a container, whose id comes first. */
    private void run(int pid, String pod, String uid, String container) throws IOException {
        String id = Integer.toString(pid).repeat(64);
        containers.add(new RuntimeContainer(id, "team", pod, uid, container, containers.size()));
        Files.writeString(
                Files.createDirectories(proc.resolve(Integer.toString(pid))).resolve("cgroup"),
                "0::/docker/%s/kubepods.slice/cri-containerd-%s.scope%n".formatted("f".repeat(64), id));
    }

    private List<RuntimeContainer> list() throws IOException {
        listings++;
        if (runtimeIsDown) {
            throw new IOException("UNAVAILABLE");
        }
        return List.copyOf(containers);
    }

    private void repeat(int samples, Activity device, DeviceProcess... processes) {
        for (int i = 0; i < samples; i++) {
            sample(device, processes);
        }
    }

    private void sample(Activity device, DeviceProcess... processes) {
        now += PERIOD.toNanos();
        add(new Readings(0, values, device, List.of(processes)), now);
    }

    private void add(Readings readings, long beganAt) {
        List<Partition> partitions = List.of(new Partition(DeviceId.of(MIG).slot(), "MIG-1"));
        Card gpu = new Card("GPU-1", "1.0", FakeAdapter.CAPABILITIES, "0", false, null, partitions);
        PciInfo pci = new PciInfo(GPU, "0302", "1234", "0001", 0, "");
        var status = new PhysicalGPUStatus(new NodeInfo("node-1"), pci, gpu.capabilities(), null, List.of(), List.of());
        var report = new GpuReport("acme", status, gpu, null, new CheckpointSnapshot(List.of()));
        meter.add(
                report,
                uses,
                new Sample(new Telemetry(null, readings, Map.of("MIG-1", readings)), beganAt, now, pause));
    }
}
