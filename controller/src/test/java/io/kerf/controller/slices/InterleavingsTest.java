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
import io.kerf.controller.sharegate.PendingAllocations;
import io.kerf.controller.sharegate.SchedulerActivity;
import io.kerf.controller.sharegate.ShareDecision;
import io.kerf.controller.sharegate.UnboundPods;
import io.kerf.controller.snapshot.AllocatedClaim;
import io.kerf.controller.snapshot.AllocatedClaim.Binding;
import io.kerf.controller.snapshot.Gpu;
import io.kerf.controller.snapshot.NodeSnapshot;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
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
    private OpenGates annotated = OpenGates.NONE;
    private int granted;
    private int refused;
    private int opened;
    private boolean webhook;
    private PendingAllocations pending = new PendingAllocations();
    private final UnboundPods unbound = new UnboundPods();

    private record Use(DeviceName device, int percent, String namespace) {}

    private static final class ModelClaim {
        String uid;
        Use use;
        Binding binding;
        int allocatedAt;
        int visibleAt;
        int writeLag;
        /** While its write waits in the webhook. */
        CompletableFuture<Boolean> answer;
    }

    static IntStream seeds() {
        return IntStream.range(0, 20);
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void boundClaimsNeverConflictAndEveryWaitEnds(int seed) {
        run(new Random(seed), 1);
        assertThat(List.of(granted, refused))
                .as("grants and refusals that the run provoked")
                .doesNotContain(0);
    }

    /** In half of the runs pods are so few that the scheduler is often quiet. */
    @ParameterizedTest
    @MethodSource("seeds")
    void norDoTheyWhenFirstSharesWaitInTheWebhook(int seed) {
        webhook = true;
        run(new Random(seed), seed % 2 == 0 ? 1 : 6);
        assertThat(opened).as("shares that lost their binding condition").isPositive();
    }

    private void run(Random random, int ticksPerPod) {
        reconcile();
        List<SliceDevice> idle = slicesByTick.getLast();
        while (tick < 600) {
            if (random.nextInt(60) == 0) {
                restart(random.nextInt(12));
            }
            for (int i = random.nextInt(3); i > 0; i--) {
                if (tick % ticksPerPod == 0) {
                    allocate(random);
                }
            }
            claims.stream()
                    .filter(claim -> claim.binding != Binding.WAITING)
                    .forEach(claim -> unbound.remove(claim.uid, now()));
            claims.removeIf(claim -> claim.binding != Binding.WAITING && random.nextInt(6) == 0);
            checkBoundClaims();
            reconcile();
        }

        IntStream.range(0, webhook ? 48 : 16).forEach(_ -> reconcile());
        assertThat(claims).noneMatch(claim -> claim.binding == Binding.WAITING);
        claims.clear();
        IntStream.range(0, webhook ? 48 : 16).forEach(_ -> reconcile());
        assertThat(slicesByTick.getLast()).isEqualTo(idle);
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
            boolean joinsOpenShare = entry.access() instanceof SliceDevice.Shared access && !access.gated();
            claim.binding = shared && !joinsOpenShare ? Binding.WAITING : Binding.READY;
            claim.allocatedAt = tick;
            claim.writeLag = random.nextInt(LONGEST_LAG + 1);
            claim.visibleAt = tick + claim.writeLag;
            claims.add(claim);
            unbound.add(claim.uid);
            if (webhook && claim.binding == Binding.WAITING && random.nextInt(5) > 0) {
                claim.visibleAt = Integer.MAX_VALUE;
                claim.answer = pending.add(GPUS.getFirst().node(), allocated(claim), now());
            }
        }
    }

    /** The new leader knows only the open gates that the slices record. */
    private void restart(int ticksDown) {
        inWebhook().forEach(claim -> claim.answer.complete(false));
        storeAnswered();
        pending = new PendingAllocations();
        for (int i = 0; i < ticksDown; i++) {
            slicesByTick.add(slicesByTick.getLast());
            tick++;
        }
        clocks = new SlicePlan.Clocks(
                annotated.closingFrom(now()), IdleClock.EMPTY, PartitioningClock.EMPTY, WithholdingClock.EMPTY);
    }

    private void reconcile() {
        Instant now = now();
        List<AllocatedClaim> visible = claims.stream()
                .filter(claim -> claim.visibleAt <= tick)
                .map(InterleavingsTest::allocated)
                .toList();
        NodeSnapshot node = pending.laidOver(Snapshots.snapshot(GPUS).withClaims(visible), now);
        Set<String> waiting = inWebhook().map(claim -> claim.uid).collect(Collectors.toSet());
        boolean quiet = !waiting.isEmpty() && unbound.areExactly(waiting, now);
        var scheduling = new Scheduling(true, quiet ? SchedulerActivity.QUIET : SchedulerActivity.BUSY);
        SlicePlan plan = SlicePlan.of(node, CATALOG, scheduling, List.of(), clocks, now);
        ShareDecision decision = plan.shares();
        Occupancy occupancy = plan.inputs().occupancy();
        List<GpuDevices> devices = Plans.devices(GPUS, occupancy, CATALOG);
        slicesByTick.add(Stream.concat(
                        ExclusiveDevicePlanner.of(devices, GpuOrder.NONE).stream(),
                        SharedDevicePlanner.of(devices, occupancy, GpuOrder.NONE).stream())
                .toList());
        clocks = plan.publishedAt(now);
        annotated = OpenGates.of(occupancy);
        for (ModelClaim claim : claims) {
            if (claim.visibleAt > tick) {
                continue;
            }
            if (decision.refusals().containsKey(claim.uid)) {
                claim.binding = Binding.REFUSED;
                refused++;
            } else if (decision.grants().contains(claim.uid)) {
                claim.binding = Binding.READY;
                granted++;
            }
        }
        pending.answer(node, decision);
        storeAnswered();
        tick++;
    }

    private void storeAnswered() {
        for (ModelClaim claim : inWebhook().toList()) {
            if ((long) (tick - claim.allocatedAt) * TICK_MILLIS >= PendingAllocations.LONGEST_WAIT.toMillis()) {
                claim.answer.complete(false);
            }
            if (claim.answer.isDone()) {
                if (claim.answer.join()) {
                    claim.binding = Binding.READY;
                    opened++;
                }
                claim.answer = null;
                claim.visibleAt = tick + claim.writeLag;
            }
        }
    }

    private Stream<ModelClaim> inWebhook() {
        return claims.stream().filter(claim -> claim.answer != null);
    }

    private Instant now() {
        return Instant.ofEpochMilli((long) tick * TICK_MILLIS);
    }

    private static AllocatedClaim allocated(ModelClaim claim) {
        AllocatedClaim allocated = Snapshots.allocated(
                claim.use.namespace(), claim.uid, claim.binding, claim.use.percent(), claim.use.device());
        allocated
                .object()
                .getMetadata()
                .setCreationTimestamp(Instant.ofEpochSecond(claim.allocatedAt).toString());
        return allocated;
    }

    private void checkBoundClaims() {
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
