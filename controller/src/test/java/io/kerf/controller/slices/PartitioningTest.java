package io.kerf.controller.slices;

import static io.kerf.controller.Fixtures.A30;
import static io.kerf.controller.Fixtures.catalog;
import static io.kerf.controller.Fixtures.gpuClass;
import static io.kerf.controller.Fixtures.node;
import static io.kerf.controller.Fixtures.slot;
import static io.kerf.controller.Fixtures.version;
import static io.kerf.controller.Fixtures.whole;
import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.resource.v1.Device;
import io.fabric8.kubernetes.api.model.resource.v1.ResourceSlice;
import io.kerf.api.device.DeviceId;
import io.kerf.api.device.DeviceName;
import io.kerf.api.device.Strategy;
import io.kerf.api.state.GpuState;
import io.kerf.controller.Fixtures;
import io.kerf.controller.Snapshots;
import io.kerf.controller.gpuclass.Catalog;
import io.kerf.controller.gpuclass.CatalogPlanner;
import io.kerf.controller.gpuclass.VendorSettings;
import io.kerf.controller.sharegate.ShareGate;
import io.kerf.controller.sharegate.ShareGateClock;
import io.kerf.controller.snapshot.AllocatedClaim;
import io.kerf.controller.snapshot.Gpu;
import io.kerf.controller.snapshot.NodeSnapshot;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A node of two A30s that gains and loses its counters. */
class PartitioningTest {
    private static final List<Gpu> GPUS = node(A30, 2);
    private static final GpuState ANY_GPU = GPUS.getFirst().withoutClaims();
    private static final Scheduling PLAIN = new Scheduling(false, false);
    private static final Scheduling IN_FLIGHT = new Scheduling(false, true);
    private static final Duration SETTLING = ShareGateClock.SETTLING;

    private final Map<String, ResourceSlice> slices = new TreeMap<>();
    private final Map<String, Integer> lengths = new HashMap<>();
    private final List<DeviceId> allocated = new ArrayList<>();
    private Catalog catalog = Plans.defaultCatalog(version(36, 3), GPUS);
    private SlicePlan.Clocks clocks = SlicePlan.Clocks.EMPTY;
    private Instant now = Instant.EPOCH;
    private int writes;

    @Test
    void anIdleNodeWithoutCountersShowsItsGpusWholeAtOnceAndNothingElse() {
        assertThat(publish(PLAIN)).containsExactly(whole(0), whole(1));
        assertThat(slices.values())
                .singleElement()
                .satisfies(slice -> assertThat(slice.getSpec().getDevices()).hasSize(2));
    }

    @Test
    void aWholeGpuBesideACutOneIsMarkedSoThatAClaimForAllWaits() {
        publish(Scheduling.PARTITIONABLE);
        assertThat(marked()).isEmpty();

        cut(slot(0, "1g.6gb", 3));
        assertThat(marked()).contains(whole(1).name(), slot(0, "1g.6gb", 0).name());

        allocated.clear();
        publish(PLAIN);
        after(IdleClock.GRACE, PLAIN);
        assertThat(marked()).containsExactly(whole(1).name());
        assertThat(after(SETTLING, PLAIN)).containsExactly(whole(0), whole(1));
        assertThat(marked()).isEmpty();
    }

    private List<String> marked() {
        return slices.values().stream()
                .flatMap(slice -> slice.getSpec().getDevices().stream())
                .filter(device -> device.getAttributes().containsKey("peersHidden"))
                .map(device -> device.getName())
                .toList();
    }

    @Test
    void countersComeAtOnce() {
        publish(PLAIN);

        assertThat(publish(Scheduling.PARTITIONABLE)).hasSize(28);
        assertThat(hasCounters()).isTrue();
    }

    @Test
    void aGpuThatLosesItsCountersIsWithdrawnUntilLateAllocationsAreKnown() {
        publish(Scheduling.PARTITIONABLE);

        assertThat(publish(PLAIN)).isEmpty();
        assertThat(hasCounters()).isFalse();
        assertThat(clocks.untilNextChange(now)).contains(SETTLING);
        allocated.add(slot(0, "2g.12gb", 2));
        assertThat(after(SETTLING.minusMillis(1), PLAIN)).isEmpty();
        assertThat(after(Duration.ofMillis(1), PLAIN))
                .containsExactly(slot(0, "2g.12gb", 2), slot(0, "2g.12gb", 0), whole(1));
    }

    @Test
    void aPodInFlightKeepsTheCountersOrElseTheWithdrawal() {
        publish(Scheduling.PARTITIONABLE);
        assertThat(publish(IN_FLIGHT)).hasSize(28);

        publish(PLAIN);
        assertThat(after(Duration.ofMinutes(9), IN_FLIGHT)).isEmpty();
        assertThat(after(Duration.ofMinutes(1), IN_FLIGHT)).containsExactly(whole(0), whole(1));
    }

    @Test
    void aQueueOfLikePodsCostsNoWriteAndAnIdleGpuComesBackWhole() {
        cut(slot(0, "1g.6gb", 3));
        int before = writes;
        for (int start : List.of(2, 1, 0)) {
            allocated.clear();
            after(Duration.ofSeconds(1), PLAIN);
            allocated.add(slot(0, "1g.6gb", start));
            after(Duration.ofSeconds(1), PLAIN);
        }
        assertThat(writes).isEqualTo(before);

        allocated.clear();
        publish(PLAIN);
        assertThat(after(IdleClock.GRACE, IN_FLIGHT)).hasSize(5);
        assertThat(publish(PLAIN)).containsExactly(whole(1));
        assertThat(after(SETTLING, PLAIN)).containsExactly(whole(0), whole(1));
    }

    @Test
    void aNewLeaderWritesNothingAndStartsAWithdrawalsTimeAgain() {
        cut(slot(0, "1g.6gb", 3));
        int before = writes;
        clocks = SlicePlan.Clocks.EMPTY;
        publish(PLAIN);
        assertThat(writes).isEqualTo(before);

        publish(Scheduling.PARTITIONABLE);
        publish(PLAIN);
        clocks = SlicePlan.Clocks.EMPTY;
        assertThat(after(Duration.ofHours(1), PLAIN)).isEmpty();
        assertThat(after(SETTLING, PLAIN)).hasSize(5);
    }

    @Test
    void aNewLeaderThatFindsNoSlicesWaitsForPodsInFlightAndCutsAroundRunningOnes() {
        allocated.add(slot(0, "2g.12gb", 2));

        assertThat(publish(IN_FLIGHT)).isEmpty();
        assertThat(after(SETTLING, PLAIN)).containsExactly(slot(0, "2g.12gb", 2), slot(0, "2g.12gb", 0), whole(1));
    }

    @Test
    void withoutCountersOnlyTheSharedMigDevicesThatExistAreListed() {
        catalog = catalog(version(35, 6), GPUS, gpuClass("gpu", "{offers: [MIG, MPS]}"));
        var running = new DeviceName(slot(0, "2g.12gb", 2), Strategy.MPS);
        var occupancy = new Occupancy(List.of(), Map.of(running, new ShareGate(ShareGate.Phase.OPEN, null)));

        assertThat(GpuDevices.of(GPUS, occupancy, Partitioning.WHOLE, catalog))
                .flatMap(GpuDevices::shared)
                .containsExactly(
                        new DeviceName(whole(0), Strategy.MPS), running, new DeviceName(whole(1), Strategy.MPS));
    }

    @Test
    void aClassOfOnlySharedMigDevicesMakesANodePartitionable() {
        catalog = catalog(
                version(35, 6),
                GPUS,
                gpuClass("half", "{nvidia: {mig: {profile: 2g.12gb}}, sharing: {strategy: MPS}}"));

        assertThat(Plans.devices(GPUS, Plans.IDLE, catalog))
                .flatMap(GpuDevices::shared)
                .hasSize(4);
    }

    @Test
    void onlyWhatAClassCanSelectIsPublished() {
        catalog = catalog(version(36, 3), GPUS, gpuClass("gpu", "{offers: [Whole]}"));
        assertThat(publish(Scheduling.PARTITIONABLE)).containsExactly(whole(0), whole(1));
        assertThat(hasCounters()).isFalse();

        catalog = catalog(
                version(36, 3), GPUS, gpuClass("half", "{names: [node-1-1], nvidia: {mig: {profile: 2g.12gb}}}"));
        assertThat(publish(Scheduling.PARTITIONABLE))
                .containsExactly(slot(1, "2g.12gb", 2), slot(1, "2g.12gb", 0), whole(0), whole(1));
    }

    @Test
    void aHandWrittenClassThatMaySelectMigDevicesGetsThemAll() {
        catalog = CatalogPlanner.plan(List.of(), GPUS, Fixtures.HAND_WRITTEN, version(36, 3), VendorSettings.NONE);

        assertThat(publish(Scheduling.PARTITIONABLE)).hasSize(28);
    }

    @Test
    void aMigDeviceThatOutlivesItsClassKeepsItsGpu() {
        publish(Scheduling.PARTITIONABLE);
        allocated.add(slot(0, "1g.6gb", 3));
        catalog = catalog(version(36, 3), GPUS, gpuClass("gpu", "{offers: [Whole]}"));

        publish(Scheduling.PARTITIONABLE);
        assertThat(after(SETTLING, Scheduling.PARTITIONABLE)).containsExactly(whole(1));
    }

    /** The scheduler reads slices that are up to 750 ms old, and Kerf learns of an allocation as late, or much later. */
    @ParameterizedTest
    @ValueSource(ints = {34, 35, 36, 37})
    void nothingOverlapsWithAllocationsInFlightAndLeadersThatChange(int minor) {
        record View(List<DeviceId> devices, boolean counters) {}
        catalog = Plans.defaultCatalog(version(minor, 3), GPUS);
        var random = new Random(minor);
        List<View> views = new ArrayList<>();
        Map<DeviceId, Integer> knownAt = new HashMap<>();
        Map<DeviceId, Integer> nominatedAt = new HashMap<>();
        boolean partitionable = true;
        int withoutCounters = 0;
        for (int step = 0; step < 600; step++) {
            int tick = step;
            partitionable ^= random.nextInt(25) == 0;
            clocks = random.nextInt(80) == 0 ? SlicePlan.Clocks.EMPTY : clocks;
            nominatedAt.keySet().removeIf(device -> knownAt.get(device) <= tick);
            knownAt.forEach((device, time) -> {
                if (time == tick) {
                    allocated.add(device);
                }
            });
            boolean inFlight = nominatedAt.values().stream().anyMatch(time -> time <= tick);
            views.add(new View(after(Duration.ofMillis(250), new Scheduling(partitionable, inFlight)), hasCounters()));

            View seen = views.get(Math.max(0, tick - random.nextInt(4)));
            List<DeviceId> free = seen.devices().stream()
                    .filter(device -> !knownAt.containsKey(device))
                    .filter(device -> !seen.counters()
                            || knownAt.keySet().stream().noneMatch(other -> ANY_GPU.overlap(device, other)))
                    .toList();
            if (!free.isEmpty() && random.nextInt(3) == 0) {
                DeviceId device = free.get(random.nextInt(free.size()));
                assertThat(knownAt.keySet())
                        .as("beside %s at step %d", device, tick)
                        .noneMatch(other -> ANY_GPU.overlap(device, other));
                boolean slow = random.nextInt(10) == 0;
                knownAt.put(device, tick + (slow ? 30 : 1 + random.nextInt(3)));
                if (slow) {
                    nominatedAt.put(device, tick + 1 + random.nextInt(3));
                }
                withoutCounters += seen.counters() || device.slot() == null ? 0 : 1;
            }
            if (!allocated.isEmpty() && random.nextInt(4) == 0) {
                knownAt.remove(allocated.remove(random.nextInt(allocated.size())));
            }
        }
        assertThat(withoutCounters)
                .as("MIG devices that were allocated without counters")
                .isPositive();
    }

    private void cut(DeviceId device) {
        publish(Scheduling.PARTITIONABLE);
        allocated.add(device);
        publish(PLAIN);
        after(SETTLING, PLAIN);
    }

    private List<DeviceId> after(Duration time, Scheduling scheduling) {
        now = now.plus(time);
        return publish(scheduling);
    }

    /** The devices that the scheduler then finds, in its order. No slice may ever change its length. */
    private List<DeviceId> publish(Scheduling scheduling) {
        NodeSnapshot node =
                Snapshots.snapshot(GPUS, allocated.stream().map(Snapshots::held).toArray(AllocatedClaim[]::new));
        List<ResourceSlice> stored = List.copyOf(slices.values());
        SlicePlan plan = SlicePlan.of(node, catalog, scheduling, stored, clocks, now);
        PoolUpdate update = plan.inputs().update(node.name(), stored);
        clocks = plan.publishedAt(now);
        update.deletes().forEach(slice -> slices.remove(slice.getMetadata().getName()));
        for (ResourceSlice slice : Stream.concat(update.updates().stream(), update.creates().stream())
                .toList()) {
            String name = slice.getMetadata().getName();
            slices.put(name, slice);
            assertThat(slice.getSpec().getDevices())
                    .hasSize(lengths.computeIfAbsent(
                            name, _ -> slice.getSpec().getDevices().size()));
            writes++;
        }
        return slices.values().stream()
                .flatMap(slice -> slice.getSpec().getDevices().stream())
                .map(Device::getName)
                .flatMap(name -> DeviceId.parse(name).stream())
                .toList();
    }

    private boolean hasCounters() {
        return !Partitioning.of(List.copyOf(slices.values())).counted().isEmpty();
    }
}
