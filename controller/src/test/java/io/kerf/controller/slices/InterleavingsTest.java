package io.kerf.controller.slices;

import static io.kerf.controller.Fixtures.A30;
import static io.kerf.controller.Fixtures.ALL_GATES;
import static io.kerf.controller.Fixtures.catalog;
import static io.kerf.controller.Fixtures.gpuClass;
import static io.kerf.controller.Fixtures.node;
import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.api.device.DeviceName;
import io.kerf.api.device.Geometry;
import io.kerf.controller.gpuclass.Catalog;
import io.kerf.controller.sharegate.ShareAdmitter;
import io.kerf.controller.sharegate.ShareDecision;
import io.kerf.controller.sharegate.ShareGateClock;
import io.kerf.controller.snapshot.AllocatedClaim;
import io.kerf.controller.snapshot.AllocatedClaim.Standing;
import io.kerf.controller.snapshot.AllocatedClaim.Use;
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
 * The arbiter and the slices against a model of the scheduler, which reads stale slices, writes its allocations late,
 * and keeps only exclusive devices from overlapping.
 */
class InterleavingsTest {
    private static final int TICK_MILLIS = 250;
    private static final int LONGEST_LAG = 3;
    private static final List<Gpu> CARDS = node(A30, 2);
    private static final Geometry GEOMETRY = A30.geometry();
    private static final Catalog CATALOG =
            catalog(ALL_GATES, CARDS, gpuClass("gpu", "{offers: [Whole, MIG, MPS, TimeSlicing]}"));

    private final List<ModelClaim> claims = new ArrayList<>();
    private final List<List<SliceDevice>> slicesByTick = new ArrayList<>();
    private ShareGateClock clock = ShareGateClock.EMPTY;
    private int tick;
    private int lastRestart = -100;
    private int granted;
    private int refused;

    private static final class ModelClaim {
        String uid;
        Use use;
        Standing standing;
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
            claims.removeIf(claim -> claim.standing != Standing.WAITING && random.nextInt(6) == 0);
            checkBoundClaims();
            reconcile();
        }

        IntStream.range(0, 16).forEach(_ -> reconcile());
        assertThat(claims).noneMatch(claim -> claim.standing == Standing.WAITING);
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
        SliceDevice listing = seen.get(random.nextInt(seen.size()));
        boolean shared = listing.access() instanceof SliceDevice.Shared;
        var use = new Use(listing.name(), shared ? 10 + random.nextInt(60) : 100);
        int taken = claims.stream()
                .filter(other -> shared
                        ? other.use.device().equals(use.device())
                        : other.use.device().strategy() == null && excludes(other.use.device(), use.device()))
                .mapToInt(other -> other.use.percent())
                .sum();
        if (taken + use.percent() <= 100) {
            var claim = new ModelClaim();
            claim.uid = tick + "-" + random.nextLong();
            claim.use = use;
            claim.joinedOpenShare = listing.access().equals(new SliceDevice.Shared(false));
            claim.standing = shared && !claim.joinedOpenShare ? Standing.WAITING : Standing.FIRM;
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
        clock = ShareGateClock.EMPTY;
        lastRestart = tick;
    }

    private void reconcile() {
        Instant now = Instant.ofEpochMilli((long) tick * TICK_MILLIS);
        List<AllocatedClaim> visible = claims.stream()
                .filter(claim -> claim.visibleAt <= tick)
                .map(claim -> new AllocatedClaim(claim.uid, List.of(claim.use), claim.standing))
                .toList();
        ShareDecision ruling = ShareAdmitter.decide(CARDS, visible, clock.memory(now));
        Occupancy occupancy = Occupancy.of(visible, ruling.fences());
        slicesByTick.add(Stream.concat(
                        ExclusiveDevicePlanner.of(CARDS, occupancy, GpuOrder.NONE, CATALOG).stream(),
                        SharedDevicePlanner.of(CARDS, occupancy, GpuOrder.NONE, CATALOG).stream()
                                .flatMap(group -> group.listings().stream()))
                .toList());
        clock = clock.after(ruling.fences(), now);
        for (ModelClaim claim : claims) {
            if (ruling.refusals().containsKey(claim.uid)) {
                claim.standing = Standing.REFUSED;
                refused++;
            } else if (ruling.grants().contains(claim.uid)) {
                claim.standing = Standing.FIRM;
                granted++;
            }
        }
        tick++;
    }

    /** A restart forgets a fence that was closing. A share that joins just then is the node's to refuse. */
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
                        !other.equals(claim) && claim.standing == Standing.FIRM && other.standing == Standing.FIRM)
                .map(other -> other.use)
                .filter(use -> excludes(use.device(), claim.use.device()));
    }

    private static boolean excludes(DeviceName one, DeviceName other) {
        return one.excludes(other, GEOMETRY);
    }
}
