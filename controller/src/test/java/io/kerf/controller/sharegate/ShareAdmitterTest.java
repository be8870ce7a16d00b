package io.kerf.controller.sharegate;

import static io.kerf.api.device.Strategy.MPS;
import static io.kerf.api.device.Strategy.TIME_SLICING;
import static io.kerf.controller.Fixtures.H100;
import static io.kerf.controller.Fixtures.node;
import static io.kerf.controller.Fixtures.slot;
import static io.kerf.controller.Fixtures.whole;
import static io.kerf.controller.Snapshots.allocated;
import static io.kerf.controller.Snapshots.snapshot;
import static io.kerf.controller.sharegate.SchedulerActivity.BUSY;
import static io.kerf.controller.sharegate.SchedulerActivity.POD_IN_FLIGHT;
import static io.kerf.controller.sharegate.SchedulerActivity.QUIET;
import static io.kerf.controller.snapshot.AllocatedClaim.Binding.READY;
import static io.kerf.controller.snapshot.AllocatedClaim.Binding.WAITING;
import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.api.device.DeviceName;
import io.kerf.api.state.Tenant;
import io.kerf.controller.Fixtures.Card;
import io.kerf.controller.sharegate.ShareGate.Phase;
import io.kerf.controller.snapshot.AllocatedClaim;
import io.kerf.kube.v1alpha1.PhysicalGPUStatus.Holder;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;

class ShareAdmitterTest {
    private static final DeviceName SHARED = new DeviceName(whole(0), MPS);
    private static final DeviceName SLICED = new DeviceName(whole(0), TIME_SLICING);
    private static final DeviceName PARTITION = DeviceName.exclusive(slot(0, "1g.10gb", 6));
    private static final Instant NOW = Instant.EPOCH.plus(ShareGateClock.SETTLING);
    private static final ShareGateClock NOTHING = ShareGateClock.EMPTY;
    private static final ShareGateClock SETTLED = settled(gate(Phase.OPENING, "team"));

    @Test
    void theFirstShareIsGrantedOnlyOnceItsGateHasSettled() {
        AllocatedClaim first = allocated("first", WAITING, 50, SHARED);
        assertThat(decide(NOTHING, first))
                .isEqualTo(new ShareDecision(Map.of(SHARED, gate(Phase.OPENING, "team")), Map.of(), Set.of()));
        assertThat(decide(SETTLED, first).grants()).containsExactly("first");
    }

    @Test
    void itWaitsUpToAMinuteForAnAllocationThatTheSchedulerKeepsToItself() {
        var node = snapshot(node(H100, 1), allocated("first", WAITING, 50, SHARED));

        assertThat(ShareAdmitter.decide(node, SETTLED, POD_IN_FLIGHT, NOW).grants())
                .isEmpty();
        Instant due = NOW.plus(SETTLED.untilNextSettles(NOW).orElseThrow());
        assertThat(due).isEqualTo(Instant.EPOCH.plusSeconds(60));
        assertThat(ShareAdmitter.decide(node, SETTLED, POD_IN_FLIGHT, due).grants())
                .containsExactly("first");
    }

    @Test
    void anOpeningGateSettlesSoonerWhileTheSchedulerHasNoOtherPod() {
        var node = snapshot(node(H100, 1), allocated("first", WAITING, 50, SHARED));
        Instant due = Instant.EPOCH.plus(SETTLED.untilNextSettles(Instant.EPOCH).orElseThrow());

        assertThat(due).isEqualTo(Instant.EPOCH.plusMillis(1500));
        assertThat(ShareAdmitter.decide(node, SETTLED, QUIET, due).grants()).containsExactly("first");
        assertThat(ShareAdmitter.decide(node, SETTLED, QUIET, due.minusMillis(1))
                        .grants())
                .isEmpty();
        assertThat(ShareAdmitter.decide(node, SETTLED, BUSY, due).grants()).isEmpty();
        assertThat(ShareAdmitter.decide(snapshot(node(H100, 1)), settled(ShareGate.CLOSING), QUIET, due)
                        .gates())
                .containsOnlyKeys(SHARED);
    }

    @Test
    void aGateStaysClosingWhileAShareMayHaveJoinedUnseen() {
        var idle = snapshot(node(H100, 1));
        ShareGateClock closing = settled(ShareGate.CLOSING);

        assertThat(ShareAdmitter.decide(idle, closing, POD_IN_FLIGHT, NOW).gates())
                .containsOnlyKeys(SHARED);
        assertThat(ShareAdmitter.decide(idle, closing, POD_IN_FLIGHT, NOW.plusSeconds(60))
                        .gates())
                .isEmpty();
    }

    @Test
    void anExclusiveClaimBeatsAWaitingShareThatCameFirst() {
        ShareDecision decision =
                decide(SETTLED, allocated("share", WAITING, 50, SHARED), allocated("cut", READY, 100, PARTITION));
        assertThat(decision.refusals().get("share").message())
                .contains("overlaps " + PARTITION)
                .doesNotContain("cut", "team");
        assertThat(decision.gates()).isEmpty();
    }

    @Test
    void betweenStrategiesTheFirstWins() {
        assertThat(decide(NOTHING, allocated("ts", WAITING, 10, SLICED), allocated("mps", WAITING, 10, SHARED))
                        .refusals())
                .containsOnlyKeys("mps");
    }

    @Test
    void sharesThatTheSchedulerOversoldAreRefused() {
        assertThat(decide(SETTLED, allocated("a", READY, 60, SHARED), allocated("b", WAITING, 50, SHARED))
                        .refusals()
                        .get("b")
                        .message())
                .isEqualTo("gpu-0000-01-00-0-mps has no room for 50 percent: other claims hold 60 of its 100");
    }

    @Test
    void aClaimIsRefusedWholeAndGatesNothing() {
        assertThat(decide(NOTHING, allocated("both", WAITING, 10, SHARED, SLICED))
                        .gates())
                .isEmpty();
    }

    @Test
    void aGateOutlastsItsLastShareUntilItHasSettled() {
        assertThat(decide(settled(gate(Phase.OPEN, "team"))).gates()).containsEntry(SHARED, ShareGate.CLOSING);
        assertThat(decide(settled(ShareGate.CLOSING)).gates()).isEmpty();
    }

    @Test
    void amongWaitingSharesTheFirstTenantWinsAndShowsAtOnce() {
        ShareDecision decision = decide(
                SETTLED,
                allocated("red", "first", WAITING, 10, SHARED),
                allocated("blue", "second", WAITING, 10, SHARED),
                allocated("red", "third", WAITING, 10, SHARED));

        assertThat(decision.grants()).containsExactlyInAnyOrder("first", "third");
        assertThat(decision.refusals().get("second").message())
                .contains("another tenant")
                .doesNotContain("red", "first");
        assertThat(decision.gates()).containsEntry(SHARED, gate(Phase.OPENING, "red"));
    }

    @Test
    void timeSlicesAreSharedAcrossNamespaces() {
        assertThat(decide(
                                NOTHING,
                                allocated("red", "a", READY, 10, SLICED),
                                allocated("blue", "b", WAITING, 10, SLICED))
                        .refusals())
                .isEmpty();
    }

    @Test
    void anotherTenantWaitsOutTheSharesThatAnOpenGateMayHaveLetThrough() {
        ShareGateClock open = settled(gate(Phase.OPEN, "red"));

        assertThat(decide(open, allocated("red", "same", WAITING, 10, SHARED)).grants())
                .containsExactly("same");
        assertThat(decide(open, allocated("blue", "other", WAITING, 10, SHARED)))
                .isEqualTo(new ShareDecision(Map.of(SHARED, gate(Phase.OPENING, "blue")), Map.of(), Set.of()));
    }

    @Test
    void thePreparedSharesSayWhoseADeviceIs() {
        AllocatedClaim[] both = {allocated("blue", "b", READY, 10, SHARED), allocated("red", "r", READY, 10, SHARED)};
        var red = new Card(H100, 0).heldBy(new Holder(SHARED, "red", "r", "r"));
        assertThat(ShareAdmitter.decide(snapshot(List.of(red.build()), both), NOTHING, BUSY, NOW)
                        .gates())
                .containsEntry(SHARED, gate(Phase.OPEN, "red"));

        var mixed = red.heldBy(new Holder(SHARED, "blue", "b", "b"));
        assertThat(ShareAdmitter.decide(snapshot(List.of(mixed.build()), both), NOTHING, BUSY, NOW)
                        .gates()
                        .get(SHARED)
                        .tenant()
                        .attribute())
                .isEqualTo("*");
    }

    private static ShareGate gate(Phase phase, String namespace) {
        return new ShareGate(phase, new Tenant.Namespace(namespace));
    }

    private static ShareGateClock settled(ShareGate gate) {
        return ShareGateClock.EMPTY.after(Map.of(SHARED, gate), Instant.EPOCH);
    }

    private static ShareDecision decide(ShareGateClock published, AllocatedClaim... claims) {
        return ShareAdmitter.decide(snapshot(node(H100, 1), claims), published, BUSY, NOW);
    }
}
