package io.kerf.controller.sharegate;

import static io.kerf.api.device.Strategy.MPS;
import static io.kerf.api.device.Strategy.TIME_SLICING;
import static io.kerf.controller.Fixtures.ALL_GATES;
import static io.kerf.controller.Fixtures.H100;
import static io.kerf.controller.Fixtures.node;
import static io.kerf.controller.Fixtures.slot;
import static io.kerf.controller.Fixtures.whole;
import static io.kerf.controller.snapshot.AllocatedClaim.Standing.FIRM;
import static io.kerf.controller.snapshot.AllocatedClaim.Standing.WAITING;
import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.api.device.DeviceName;
import io.kerf.controller.Fixtures.Card;
import io.kerf.controller.eviction.StrandedClaims;
import io.kerf.controller.sharegate.ShareAdmitter.Memory;
import io.kerf.controller.snapshot.AllocatedClaim;
import io.kerf.controller.snapshot.AllocatedClaim.Standing;
import io.kerf.controller.snapshot.AllocatedClaim.Use;
import io.kerf.kube.v1alpha1.PhysicalGPUStatus.Holder;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;

class ShareAdmitterTest {
    private static final DeviceName SHARED = new DeviceName(whole(0), MPS);
    private static final DeviceName SLICED = new DeviceName(whole(0), TIME_SLICING);
    private static final DeviceName PARTITION = DeviceName.exclusive(slot(0, "1g.10gb", 6));
    private static final Memory NOTHING = new Memory(Map.of(), Set.of());
    private static final Memory SETTLED = new Memory(Map.of(SHARED, ShareGate.RAISING), Set.of(SHARED));

    @Test
    void theFirstShareIsGrantedOnlyOnceItsFenceHasSettled() {
        AllocatedClaim first = tenant("first", SHARED, 50, WAITING);

        assertThat(decide(NOTHING, first))
                .isEqualTo(new ShareDecision(Map.of(SHARED, ShareGate.RAISING), Map.of(), Set.of()));
        assertThat(decide(SETTLED, first).grants()).containsExactly("first");
    }

    @Test
    void anExclusiveClaimBeatsAWaitingShareThatCameFirst() {
        ShareDecision ruling =
                decide(SETTLED, tenant("share", SHARED, 50, WAITING), tenant("cut", PARTITION, 100, FIRM));

        assertThat(ruling.refusals().get("share"))
                .contains("overlaps " + PARTITION)
                .doesNotContain("cut");
        assertThat(ruling.fences()).isEmpty();
    }

    @Test
    void betweenStrategiesTheFirstWins() {
        assertThat(decide(NOTHING, tenant("ts", SLICED, 10, WAITING), tenant("mps", SHARED, 10, WAITING))
                        .refusals())
                .containsOnlyKeys("mps");
    }

    @Test
    void sharesThatTheSchedulerOversoldAreRefused() {
        assertThat(decide(SETTLED, tenant("a", SHARED, 60, FIRM), tenant("b", SHARED, 50, WAITING))
                        .refusals())
                .containsEntry("b", "the shares of gpu-0000-01-00-0-mps would add up to 110 percent");
    }

    @Test
    void aClaimIsRefusedWholeAndFencesNothing() {
        var both = new AllocatedClaim("both", List.of(new Use(SHARED, 10), new Use(SLICED, 10)), WAITING);

        assertThat(decide(NOTHING, both).fences()).isEmpty();
    }

    @Test
    void aFenceOutlastsItsLastShareUntilItHasSettled() {
        assertThat(decide(new Memory(Map.of(SHARED, ShareGate.OPEN), Set.of(SHARED)))
                        .fences())
                .containsEntry(SHARED, ShareGate.CLOSING);
        assertThat(decide(new Memory(Map.of(SHARED, ShareGate.CLOSING), Set.of(SHARED)))
                        .fences())
                .isEmpty();
    }

    @Test
    void theClaimThatTheNodeDidNotPrepareIsStrandedWhileTheOtherStays() {
        var cards = List.of(new Card(H100, 0)
                .heldBy(new Holder(SHARED, "team", "share", "share"))
                .build());
        AllocatedClaim late = tenant("late", PARTITION, 100, FIRM);

        assertThat(StrandedClaims.find(cards, List.of(late, tenant("share", SHARED, 50, FIRM)), ALL_GATES))
                .containsOnlyKeys("late");
        assertThat(StrandedClaims.find(cards, List.of(late), ALL_GATES)).isEmpty();
    }

    @Test
    void aLockedModeStrandsAClaimButASickCardMayRecover() {
        List<AllocatedClaim> cut = List.of(tenant("cut", PARTITION, 100, FIRM));

        assertThat(StrandedClaims.find(
                        List.of(new Card(H100, 0).lockedInMode(false).build()), cut, ALL_GATES))
                .containsOnlyKeys("cut");
        assertThat(StrandedClaims.find(List.of(new Card(H100, 0).sick().build()), cut, ALL_GATES))
                .isEmpty();
    }

    private static AllocatedClaim tenant(String uid, DeviceName device, int percent, Standing standing) {
        return new AllocatedClaim(uid, List.of(new Use(device, percent)), standing);
    }

    private static ShareDecision decide(Memory memory, AllocatedClaim... tenants) {
        return ShareAdmitter.decide(node(H100, 1), List.of(tenants), memory);
    }
}
