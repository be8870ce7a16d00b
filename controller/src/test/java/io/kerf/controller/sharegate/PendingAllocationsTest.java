package io.kerf.controller.sharegate;

import static io.kerf.api.device.Strategy.MPS;
import static io.kerf.controller.Fixtures.H100;
import static io.kerf.controller.Fixtures.node;
import static io.kerf.controller.Fixtures.whole;
import static io.kerf.controller.Snapshots.allocated;
import static io.kerf.controller.Snapshots.snapshot;
import static io.kerf.controller.snapshot.AllocatedClaim.Binding.READY;
import static io.kerf.controller.snapshot.AllocatedClaim.Binding.WAITING;
import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.api.device.DeviceName;
import io.kerf.api.state.Tenant;
import io.kerf.controller.sharegate.ShareGate.Phase;
import io.kerf.controller.snapshot.AllocatedClaim;
import io.kerf.controller.snapshot.HeldDevices;
import io.kerf.controller.snapshot.NodeSnapshot;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class PendingAllocationsTest {
    private static final DeviceName SHARED = new DeviceName(whole(0), MPS);
    private static final DeviceName ELSEWHERE = new DeviceName(whole(1), MPS);

    private final PendingAllocations pending = new PendingAllocations();
    private NodeSnapshot node = snapshot(node(H100, 2));
    private ShareGateClock clock = ShareGateClock.EMPTY;
    private Instant now = Instant.EPOCH;

    @Test
    void anAllocationIsAnsweredOnlyOnceItsGateHasSettledAndIsPublishedAsOpen() {
        var opened = add("red", "first");

        assertThat(planAfter(Duration.ZERO)).isEqualTo(gate(Phase.OPENING, "red"));
        assertThat(planAfter(ShareGateClock.SETTLING.minusMillis(1))).isEqualTo(gate(Phase.OPENING, "red"));
        assertThat(planAfter(Duration.ofMillis(1))).isEqualTo(gate(Phase.OPENING, "red"));
        assertThat(opened).isNotDone();
        assertThat(pending.untilNextChange(node.name(), now)).contains(Duration.ZERO);

        assertThat(planAfter(Duration.ZERO)).isEqualTo(gate(Phase.OPEN, "red"));
        assertThat(opened).isCompletedWithValue(true);
    }

    @Test
    void aSecondReviewOfTheWriteHasTheSameAnswerAndAnotherAllocationHasNone() {
        open("red", "first");

        assertThat(add("red", "first")).isCompletedWithValue(true);
        assertThat(pending.add(node.name(), claim("red", "first", WAITING, ELSEWHERE), now))
                .isCompletedWithValue(false);
        assertThat(pending.add("node-2", claim("red", "first", WAITING, SHARED), now))
                .isCompletedWithValue(false);
    }

    @Test
    void theStoredClaimTakesOver() {
        open("red", "first");
        node = node.with(claim("red", "first", READY, SHARED));

        assertThat(planAfter(Duration.ZERO)).isEqualTo(gate(Phase.OPEN, "red"));
        assertThat(pending.untilNextChange(node.name(), now)).isEmpty();
        assertThat(add("red", "second")).isNotDone();
    }

    @Test
    void itKeepsItsConditionIfAnExclusiveClaimAppears() {
        var opened = add("red", "first");
        planAfter(Duration.ZERO);
        node = node.with(claim("blue", "whole", READY, DeviceName.exclusive(whole(0))));

        assertThat(planAfter(ShareGateClock.SETTLING)).isEmpty();
        assertThat(opened).isCompletedWithValue(false);
    }

    @Test
    void theOldestTenantWinsWhetherItIsStoredOrNot() {
        var older = add("red", "a");
        var younger = add("blue", "b");
        planAfter(Duration.ZERO);
        assertThat(younger).isCompletedWithValue(false);

        node = node.with(claim("blue", "b", WAITING, SHARED));
        planAfter(ShareGateClock.SETTLING);

        assertThat(planAfter(Duration.ZERO)).isEqualTo(gate(Phase.OPEN, "red"));
        assertThat(older).isCompletedWithValue(true);
    }

    @Test
    void aHoldOnTheNodeEndsTheWait() {
        var opened = add("red", "first");
        planAfter(Duration.ZERO);
        node = node.withHolds(List.of(new HeldDevices("hold", List.of(whole(1)), HeldDevices.Hidden.FREE, 0)));

        planAfter(Duration.ZERO);

        assertThat(opened).isCompletedWithValue(false);
    }

    @Test
    void aWriteThatIsReviewedAgainUnderAHoldKeepsItsCondition() {
        open("red", "first");
        node = node.withHolds(List.of(new HeldDevices("hold", List.of(whole(1)), HeldDevices.Hidden.FREE, 0)));

        planAfter(Duration.ZERO);

        assertThat(add("red", "first")).isCompletedWithValue(false);
    }

    @Test
    void noGateOpensForAWebhookThatHasStoppedWaiting() {
        add("red", "first").complete(false);
        planAfter(Duration.ZERO);
        planAfter(ShareGateClock.SETTLING);

        assertThat(planAfter(Duration.ZERO)).isEqualTo(gate(Phase.OPENING, "red"));
    }

    @Test
    void anAllocationThatIsNeverStoredGivesItsDeviceBackAndItsNamespaceBacksOff() {
        open("red", "lost");

        assertThat(planAfter(pending.untilNextChange(node.name(), now).orElseThrow()))
                .isEqualTo(Map.of(SHARED, ShareGate.CLOSING));
        assertThat(now).isEqualTo(Instant.EPOCH.plusSeconds(8));
        assertThat(add("red", "again")).isCompletedWithValue(false);
        assertThat(planAfter(ShareGateClock.SETTLING)).isEmpty();
        assertThat(add("blue", "other")).isNotDone();

        now = now.plus(PendingAllocations.BACKOFF);
        assertThat(add("red", "later")).isNotDone();
    }

    @Test
    void soDoesOneThatIsStoredWithOtherDevices() {
        var opened = add("red", "first");
        node = node.with(claim("red", "first", WAITING, ELSEWHERE));

        assertThat(planAfter(Duration.ZERO)).containsOnlyKeys(ELSEWHERE);
        assertThat(opened).isCompletedWithValue(false);
        assertThat(add("red", "again")).isCompletedWithValue(false);
    }

    @Test
    void eightSharesOfANamespaceWaitAtOnceAndSixteenInAll() {
        assertThat(List.of(waitingOfTen("red"), waitingOfTen("blue"), waitingOfTen("green")))
                .containsExactly(8L, 8L, 0L);
    }

    private long waitingOfTen(String namespace) {
        return IntStream.range(0, 10)
                .filter(i -> !add(namespace, namespace + i).isDone())
                .count();
    }

    private void open(String namespace, String uid) {
        var opened = add(namespace, uid);
        planAfter(Duration.ZERO);
        planAfter(ShareGateClock.SETTLING);
        planAfter(Duration.ZERO);
        assertThat(opened).isCompletedWithValue(true);
    }

    private CompletableFuture<Boolean> add(String namespace, String uid) {
        return pending.add(node.name(), claim(namespace, uid, WAITING, SHARED), now);
    }

    private Map<DeviceName, ShareGate> planAfter(Duration wait) {
        now = now.plus(wait);
        NodeSnapshot planned = pending.laidOver(node, now);
        ShareDecision decision = ShareAdmitter.decide(planned, clock, SchedulerActivity.BUSY, now);
        clock = clock.after(decision.gates(), now);
        pending.answer(planned, decision);
        return decision.gates();
    }

    /** All are of one second, so their UIDs say which is older. */
    private static AllocatedClaim claim(
            String namespace, String uid, AllocatedClaim.Binding binding, DeviceName device) {
        AllocatedClaim claim = allocated(namespace, uid, binding, 10, device);
        claim.object().getMetadata().setCreationTimestamp(Instant.EPOCH.toString());
        return claim;
    }

    private static Map<DeviceName, ShareGate> gate(Phase phase, String namespace) {
        return Map.of(SHARED, new ShareGate(phase, new Tenant.Namespace(namespace)));
    }
}
