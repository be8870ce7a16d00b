package io.kerf.node;

import static io.kerf.node.TestNode.OTHER_WHOLE;
import static io.kerf.node.TestNode.WHOLE;
import static io.kerf.node.TestNode.mig;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.kerf.api.config.SharingConfig;
import io.kerf.api.config.SharingConfig.Interval;
import io.kerf.api.device.DeviceName;
import io.kerf.node.kubelet.wire.Claim;
import io.kerf.node.prepare.ClaimException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/**
 * Kills the driver at each step of prepare and unprepare, and fails each NVML call. The steps are those of a clean run.
 *
 * <p>A name that comes many times in one operation, such as a query for each profile, is struck the first and the last
 * time. In the scenes that {@code -Dexhaustive=REGEX} matches it is struck every time, and each operation also has to
 * open NVML.
 */
class EveryStepIT extends WithSharedGpus {
    private static final String PART = mig("1g10gb-at6");
    private static final String NEIGHBOUR = mig("2g20gb-at0");

    enum Scene {
        WHOLE_GPU("", WHOLE),
        WHOLE_GPU_FOUND_IN_MIG_MODE("", WHOLE),
        PASSTHROUGH("", WHOLE),
        FIRST_PARTITION("", PART),
        LATER_PARTITION(NEIGHBOUR, PART),
        FIXED_PARTITION(NEIGHBOUR, PART),
        SEVERAL_DEVICES(NEIGHBOUR, PART, mig("1g10gb-at5"), OTHER_WHOLE),
        FIRST_TIME_SLICE_OF_A_GPU("", TS),
        LATER_TIME_SLICE_OF_A_GPU(TS, TS),
        FIRST_TIME_SLICE_OF_A_PARTITION(NEIGHBOUR, PART + "-ts"),
        LATER_TIME_SLICE_OF_A_PARTITION(PART + "-ts", PART + "-ts"),
        FIRST_MPS_SHARE_OF_A_GPU("", MPS),
        LATER_MPS_SHARE_OF_A_GPU(MPS, MPS),
        FIRST_MPS_SHARE_OF_A_PARTITION(NEIGHBOUR, SMALL_MPS),
        LATER_MPS_SHARE_OF_A_PARTITION(SMALL_MPS, SMALL_MPS);

        private final String neighbour;
        private final String devices;

        /** The neighbour is a device of the same GPU, held all along. */
        Scene(String neighbour, String... devices) {
            this.neighbour = neighbour;
            this.devices = String.join(" ", devices);
        }
    }

    private interface Operation {
        void on(Claim claim) throws ClaimException;
    }

    private record Blow(String name, boolean kills, Runnable arm) {}

    /** Everything that outlives the driver, but for the process ids of new daemons. */
    private record World(JsonNode gpus, int users, List<String> daemons, Map<String, String> files) {}

    private MortalDriver driver;
    private boolean hasKernel;
    private boolean exhaustive;
    private boolean opensNvml;
    private String struckCalls;
    private Claim claim;
    private List<Long> neighboursDaemons;
    private World without;
    private World with;

    @ParameterizedTest
    @EnumSource
    @Execution(ExecutionMode.CONCURRENT)
    void whateverStrikesARetrySucceedsAndAReleaseLeavesNothing(Scene scene) throws Exception {
        arrange(scene);
        exhaustive = scene.name().matches(System.getProperty("exhaustive", ""));
        opensNvml = exhaustive || scene == Scene.FIRST_PARTITION || scene == Scene.PASSTHROUGH;
        // The queries of an inspection are struck in the other scenes.
        struckCalls = scene == Scene.PASSTHROUGH && !exhaustive ? "Init.*|Shutdown|EventSet.*|.*PersistenceMode" : ".*";
        List<Blow> onPrepare = enumerate(driver::prepare);
        with = world();
        List<Blow> onUnprepare = enumerate(driver::unprepare);
        assertWorld(without, "a clean run");
        assertThat(with).isNotEqualTo(without);
        assertThat(List.of(onPrepare, onUnprepare)).allMatch(blows -> blows.size() > 2);
        for (Blow blow : onPrepare) {
            for (boolean retried : List.of(true, false)) {
                strike(blow, driver::prepare);
                carryOn("prepare, " + blow.name(), retried);
            }
        }
        for (Blow blow : onUnprepare) {
            for (boolean wantedAgain : List.of(true, false)) {
                driver.prepare(claim);
                if (strike(blow, driver::unprepare) && !wantedAgain) {
                    // The kubelet does not repeat a release that succeeded.
                    driver.recover();
                    assertWorld(without, "unprepare, " + blow.name() + ", then recovery");
                } else {
                    carryOn("unprepare, " + blow.name(), wantedAgain);
                }
            }
        }
    }

    @ParameterizedTest
    @EnumSource(
            names = {
                "WHOLE_GPU",
                "PASSTHROUGH",
                "FIRST_PARTITION",
                "LATER_TIME_SLICE_OF_A_PARTITION",
                "LATER_MPS_SHARE_OF_A_GPU"
            })
    void onAFullDiskAPrepareChangesNothingAndAReleaseWorks(Scene scene) throws Exception {
        arrange(scene);
        driver.diskIsFull = true;
        assertThatThrownBy(() -> driver.prepare(claim))
                .hasMessageContainingAll("cannot write the record", "No space left");
        assertWorld(without, "a refused prepare");

        driver.diskIsFull = false;
        driver.prepare(claim);
        driver.diskIsFull = true;
        driver.prepare(claim);
        driver.unprepare(claim);
        assertWorld(without, "a release");
    }

    @Test
    void aReleaseNeedsNeitherNvmlNorRoomOnTheDisk() throws Exception {
        arrange(Scene.LATER_PARTITION);
        driver.prepare(claim);
        machine.gpusim("fail", "Init", "DRIVER_NOT_LOADED");
        driver.restart();
        driver.diskIsFull = true;
        driver.unprepare(claim);

        machine.gpusim("clear");
        driver.recover();
        assertWorld(without, "recovery");
    }

    @Test
    void aPartitionMadeAgainAfterARebootGoesWithItsLastShare() throws Exception {
        arrange(Scene.WHOLE_GPU);
        Claim first = allocate("first", PART + "-ts");
        Claim last = allocate("last", PART + "-ts");
        driver.prepare(first);
        driver.prepare(last);
        driver.restart();
        machine.gpusim("reboot");
        driver.prepare(first);
        driver.unprepare(first);
        driver.unprepare(last);
        assertThat(machine.instances()).isEmpty();
    }

    @Test
    void recoveryGivesALiveClaimItsDaemonBackAndTheLibrariesOfANewDriver() throws Exception {
        arrange(Scene.FIRST_MPS_SHARE_OF_A_PARTITION);
        driver.prepare(claim);
        adapter.stopSharing(DeviceName.of(SMALL_MPS));
        adapter.disconnect();
        driver.restart();
        machine.gpusim("driver", "install", "590.44.01");

        driver.recover();
        assertThat(node.spec(claim)).content().contains("libcuda.so.590.44.01");
        assertThat(machine.instances()).containsExactlyInAnyOrder("2g.20gb at 0", "1g.10gb at 6");
        assertThat(daemons()).hasSize(1);
    }

    @Test
    void aSwitchThatADeadDriverLeftPendingGoesWithTheRelease() throws Exception {
        arrange(Scene.FIRST_PARTITION);
        machine.gpusim("hold", "0");
        machine.gpusim("fail", "DeviceSetMigMode", "UNKNOWN", "--skip=1", "--cascade");
        strike(
                new Blow("killed before it withdraws the switch", true, () -> driver.diesWithAdapter = true),
                driver::prepare);
        assertThat(machine.firstGpu().path("migPending").booleanValue()).isTrue();

        driver.unprepare(claim);
        machine.gpusim("release", "0");
        assertWorld(without, "the release");
    }

    @AfterEach
    void stopDriver() {
        driver.close();
        if (hasKernel) {
            machine.unmountKernel();
        }
    }

    private void arrange(Scene scene) throws Exception {
        start("--gpus", "h100:3");
        stopNode();
        if (scene == Scene.WHOLE_GPU_FOUND_IN_MIG_MODE || scene == Scene.FIXED_PARTITION) {
            machine.smi("-i", "0", "-mig", "1");
        }
        if (scene == Scene.FIXED_PARTITION) {
            machine.smi("mig", "-i", "0", "-cgi", "1g.10gb:6", "-C");
        }
        if (scene.devices.equals(TS) || scene.devices.equals(MPS)) {
            machine.smi("-i", "0", "-c", "PROHIBITED");
            machine.smi("compute-policy", "-i", "0", "--set-timeslice", "1");
        }
        if (scene == Scene.PASSTHROUGH) {
            machine.mountKernel();
            hasKernel = true;
            machine.smi("-i", "0", "-pm", "1");
        }
        driver = new MortalDriver(this);
        driver.prepare(allocate("afar", "mig-0000-3a-00-0-1g10gb-at6"));
        if (!scene.neighbour.isEmpty()) {
            driver.prepare(allocate("neighbour", scene.neighbour));
        }
        claim = scene == Scene.PASSTHROUGH
                ? cluster.store(Allocated.passthrough("struck", scene.devices))
                : allocate("struck", scene.devices);
        neighboursDaemons = daemons();
        without = world();
        // Whatever is made once and stays, such as a lock's file, is then no step of one run alone.
        driver.prepare(claim);
        driver.unprepare(claim);
    }

    private Claim allocate(String name, String devices) {
        if (devices.equals(TS)) {
            return share(name, TS, 30, Allocated.config("FromClaim", new SharingConfig.TimeSlicing(Interval.LONG)));
        }
        return devices.endsWith("-ts") || devices.endsWith("-mps")
                ? share(name, devices, 30)
                : cluster.allocate(name, devices.split(" ", -1));
    }

    /** Runs the operation unharmed, and returns a blow for each thing that it did. */
    private List<Blow> enumerate(Operation operation) throws ClaimException {
        begin();
        machine.gpusim("calls", "--reset");
        operation.on(claim);
        List<Blow> blows = new ArrayList<>();
        List<String> steps = List.copyOf(driver.steps);
        for (int i = 0; i < steps.size(); i++) {
            int index = i;
            String step = steps.get(i);
            if (exhaustive || i == steps.indexOf(step) || i == steps.lastIndexOf(step)) {
                blows.add(
                        new Blow("killed before step %d, %s".formatted(i, step), true, () -> driver.dieBefore(index)));
            }
        }
        JsonMapper.shared()
                .readTree(machine.gpusim("calls"))
                .forEachEntry((call, count) -> blows.addAll(blowsAt(call, count.intValue())));
        return blows;
    }

    /** Within a call to the adapter, only a change to the GPU makes one moment of death differ from another. */
    private List<Blow> blowsAt(String call, int count) {
        List<Blow> blows = new ArrayList<>();
        boolean changes = !call.matches(".*Get.*|Init.*|Shutdown");
        for (int i = 0; i < count && call.matches(struckCalls); i++) {
            String skip = "--skip=" + i;
            if (exhaustive || changes || i == 0 || i == count - 1) {
                blows.add(new Blow(
                        call + " fails with " + skip,
                        false,
                        () -> machine.gpusim("fail", call, "UNKNOWN", skip, "--times=1")));
            }
            if (changes) {
                blows.add(new Blow("killed before " + call + " with " + skip, true, () -> {
                    machine.gpusim("fail", call, "UNKNOWN", skip, "--cascade");
                    driver.diesWithAdapter = true;
                }));
            }
        }
        return blows;
    }

    private void begin() {
        if (opensNvml) {
            driver.restart();
        }
        driver.dieBefore(Integer.MAX_VALUE);
    }

    /** Whether the operation succeeded all the same. */
    private boolean strike(Blow blow, Operation operation) {
        begin();
        blow.arm().run();
        boolean succeeded;
        try {
            operation.on(claim);
            succeeded = !driver.isDead();
        } catch (ClaimException | MortalDriver.Killed _) {
            succeeded = false;
        }
        machine.gpusim("clear");
        assertThat(driver.isDead()).as(blow.name()).isEqualTo(blow.kills());
        if (blow.kills()) {
            driver.restart();
        }
        return succeeded;
    }

    private void carryOn(String after, boolean prepared) throws IOException {
        try {
            if (prepared) {
                driver.prepare(claim);
                assertWorld(with, after + ", then prepare");
            }
            driver.unprepare(claim);
            assertWorld(without, after + ", then unprepare");
        } catch (ClaimException e) {
            throw new AssertionError("after " + after, e);
        }
    }

    private void assertWorld(World expected, String after) throws IOException {
        assertThat(world()).as("after %s", after).isEqualTo(expected);
    }

    private World world() throws IOException {
        Map<String, String> files = new TreeMap<>();
        for (Path folder : List.of(node.records, node.records.resolveSibling("metadata"), node.cdi, mpsDirectory)) {
            try (Stream<Path> entries = Files.exists(folder) ? Files.list(folder) : Stream.empty()) {
                for (Path entry : entries.toList()) {
                    files.put(entry.toString(), Files.isRegularFile(entry) ? Files.readString(entry) : "");
                }
            }
        }
        // A record may lack its copy until recovery has run, but never has one that differs.
        for (Map.Entry<String, String> file : Map.copyOf(files).entrySet()) {
            String copy = file.getKey()
                    .replace(node.records + "/", node.cdi + "/gpu.deckhouse.io-record_")
                    .replace(".json", ".copy");
            if (file.getKey().startsWith(node.records.toString())
                    && file.getKey().endsWith(".json")) {
                files.remove(copy, file.getValue());
                files.remove(copy, "");
            }
        }
        mounts.points.forEach(point -> files.put(point.toString(), "mounted"));
        JsonNode status = machine.status();
        List<String> daemons = status.path("mpsDaemons")
                .valueStream()
                .filter(daemon -> daemon.path("pipeDirectory").stringValue().startsWith(root.toString()))
                .map(daemon ->
                        neighboursDaemons.contains(daemon.path("pid").longValue()) ? "the neighbour's" : "a new one")
                .toList();
        return new World(status.path("gpus"), status.path("users").size(), daemons, files);
    }
}
