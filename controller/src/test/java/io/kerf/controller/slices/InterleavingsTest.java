package io.kerf.controller.slices;

import static io.kerf.controller.Fixtures.A30;
import static io.kerf.controller.Fixtures.ALL_GATES;
import static io.kerf.controller.Fixtures.catalog;
import static io.kerf.controller.Fixtures.gpuClass;
import static io.kerf.controller.Fixtures.node;
import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.api.device.DeviceName;
import io.kerf.api.device.Strategy;
import io.kerf.api.state.GpuState;
import io.kerf.api.state.Tenant;
import io.kerf.controller.Snapshots;
import io.kerf.controller.gpuclass.Catalog;
import io.kerf.controller.sharegate.ShareDecision;
import io.kerf.controller.snapshot.AllocatedClaim;
import io.kerf.controller.snapshot.AllocatedClaim.Binding;
import io.kerf.controller.snapshot.Gpu;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * The share gate and the slices against a model of the scheduler, which reads stale slices, writes its allocations late,
 * and keeps only the exclusive devices that it finds there from overlapping. It gives a claim no MPS device that shows another tenant.
 */
class InterleavingsTest {
    private static final int TICK_MILLIS = 250;
    private static final int LONGEST_LAG = 3;
    private static final List<Gpu> GPUS = node(A30, 2);
    private static final GpuState ANY_GPU = GPUS.getFirst().withoutClaims();
    private static final Catalog CATALOG =
            catalog(ALL_GATES, GPUS, gpuClass("gpu", "{offers: [Whole, MIG, MPS, TimeSlicing]}"));

    private final List<ModelClaim> claims = new ArrayList<>();
    private final List<List<SliceDevice>> slicesByTick = new ArrayList<>();
    private SlicePlan.Clocks clocks = SlicePlan.Clocks.EMPTY;
    private int tick;
    private int lastRestart = -100;
    private int granted;
    private int refused;

    private record Use(DeviceName device, int percent, String namespace) {}

    private static final class ModelClaim {
        String uid;
        Use use;
        Binding binding;
        boolean joinedOpenShare;
        int allocatedAt;
        int visibleAt;
    }

    static IntStream seeds() {
        return IntStream.range(0, 20);
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void boundClaimsNeverConflictAndEveryWaitEnds(int seed) {
        var random = new Random(seed);
        reconcile();
        List<SliceDevice> idle = slicesByTick.getLast();
        while (tick < 600) {
            if (random.nextInt(60) == 0) {
                restart(random.nextInt(12));
            }
            for (int i = random.nextInt(3); i > 0; i--) {
                allocate(random);
            }
            claims.removeIf(claim -> claim.binding != Binding.WAITING && random.nextInt(6) == 0);
            checkBoundClaims();
            reconcile();
        }

        IntStream.range(0, 16).forEach(_ -> reconcile());
        assertThat(claims).noneMatch(claim -> claim.binding == Binding.WAITING);
        claims.clear();
        IntStream.range(0, 16).forEach(_ -> reconcile());
        assertThat(slicesByTick.getLast()).isEqualTo(idle);
        assertThat(List.of(granted, refused))
                .as("grants and refusals that the run provoked")
                .doesNotContain(0);
    }

    private void allocate(Random random) {
        List<SliceDevice> seen = slicesByTick.get(Math.max(0, tick - 1 - random.nextInt(LONGEST_LAG)));
        if (seen.isEmpty()) {
            return;
        }
        SliceDevice entry = seen.get(random.nextInt(seen.size()));
        boolean shared = entry.access() instanceof SliceDevice.Shared;
        var use = new Use(entry.name(), shared ? 10 + random.nextInt(60) : 100, "team-" + random.nextInt(2));
        if (entry.access() instanceof SliceDevice.Shared(var _, var _, Tenant tenant)
                && tenant != null
                && !tenant.attribute().equals(use.namespace())) {
            return;
        }
        List<DeviceName> published = seen.stream().map(SliceDevice::name).toList();
        int taken = claims.stream()
                .filter(other -> shared
                        ? other.use.device().equals(use.device())
                        : published.contains(other.use.device())
                                && other.use.device().strategy() == null
                                && excludes(other.use.device(), use.device()))
                .mapToInt(other -> other.use.percent())
                .sum();
        if (taken + use.percent() <= 100) {
            var claim = new ModelClaim();
            claim.uid = tick + "-" + random.nextLong();
            claim.use = use;
            claim.joinedOpenShare = entry.access() instanceof SliceDevice.Shared access && !access.gated();
            claim.binding = shared && !claim.joinedOpenShare ? Binding.WAITING : Binding.READY;
            claim.allocatedAt = tick;
            claim.visibleAt = tick + random.nextInt(LONGEST_LAG + 1);
            claims.add(claim);
        }
    }

    private void restart(int ticksDown) {
        for (int i = 0; i < ticksDown; i++) {
            slicesByTick.add(slicesByTick.getLast());
            tick++;
        }
        clocks = SlicePlan.Clocks.EMPTY;
        lastRestart = tick;
    }

    private void reconcile() {
        Instant now = Instant.ofEpochMilli((long) tick * TICK_MILLIS);
        List<AllocatedClaim> visible = claims.stream()
                .filter(claim -> claim.visibleAt <= tick)
                .map(claim -> Snapshots.allocated(
                        claim.use.namespace(), claim.uid, claim.binding, claim.use.percent(), claim.use.device()))
                .toList();
        SlicePlan plan = Plans.plan(Snapshots.snapshot(GPUS).withClaims(visible), CATALOG, clocks, now);
        ShareDecision decision = plan.shares();
        Occupancy occupancy = plan.inputs().occupancy();
        List<GpuDevices> devices = Plans.devices(GPUS, occupancy, CATALOG);
        slicesByTick.add(Stream.concat(
                        ExclusiveDevicePlanner.of(devices, GpuOrder.NONE).stream(),
                        SharedDevicePlanner.of(devices, occupancy, GpuOrder.NONE).stream())
                .toList());
        clocks = plan.publishedAt(now);
        for (ModelClaim claim : claims) {
            if (decision.refusals().containsKey(claim.uid)) {
                claim.binding = Binding.REFUSED;
                refused++;
            } else if (decision.grants().contains(claim.uid)) {
                claim.binding = Binding.READY;
                granted++;
            }
        }
        tick++;
    }

    /** A restart forgets a gate that was closing. A share that joins just then is the node's to refuse. */
    private void checkBoundClaims() {
        claims.removeIf(claim -> claim.joinedOpenShare
                && Math.abs(claim.allocatedAt - lastRestart) <= LONGEST_LAG
                && boundConflicts(claim).findAny().isPresent());
        for (ModelClaim claim : claims) {
            assertThat(boundConflicts(claim))
                    .as("conflicts of %s at tick %d", claim.use, tick)
                    .isEmpty();
        }
    }

    private Stream<Use> boundConflicts(ModelClaim claim) {
        return claims.stream()
                .filter(other ->
                        !other.equals(claim) && claim.binding == Binding.READY && other.binding == Binding.READY)
                .map(other -> other.use)
                .filter(use -> excludes(use.device(), claim.use.device()) || mixTenants(use, claim.use));
    }

    private static boolean mixTenants(Use one, Use other) {
        return one.device().strategy() == Strategy.MPS
                && one.device().equals(other.device())
                && !one.namespace().equals(other.namespace());
    }

    private static boolean excludes(DeviceName one, DeviceName other) {
        return ANY_GPU.excludes(one, other);
    }
}
