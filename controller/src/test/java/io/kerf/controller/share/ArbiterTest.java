package io.kerf.controller.share;

import static io.kerf.api.device.Strategy.MPS;
import static io.kerf.api.device.Strategy.TIME_SLICING;
import static io.kerf.controller.Fixtures.ALL_GATES;
import static io.kerf.controller.Fixtures.H100;
import static io.kerf.controller.Fixtures.node;
import static io.kerf.controller.Fixtures.slot;
import static io.kerf.controller.Fixtures.whole;
import static io.kerf.controller.cluster.AllocatedClaim.Standing.FIRM;
import static io.kerf.controller.cluster.AllocatedClaim.Standing.WAITING;
import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.api.device.DeviceName;
import io.kerf.controller.Fixtures.Card;
import io.kerf.controller.cluster.AllocatedClaim;
import io.kerf.controller.cluster.AllocatedClaim.Standing;
import io.kerf.controller.cluster.AllocatedClaim.Use;
import io.kerf.controller.share.Arbiter.Memory;
import io.kerf.kube.v1alpha1.PhysicalGPUStatus.Holder;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;

class ArbiterTest {
    private static final DeviceName SHARED = new DeviceName(whole(0), MPS);
    private static final DeviceName SLICED = new DeviceName(whole(0), TIME_SLICING);
    private static final DeviceName PARTITION = DeviceName.exclusive(slot(0, "1g.10gb", 6));
    private static final Memory NOTHING = new Memory(Map.of(), Set.of());
    private static final Memory SETTLED = new Memory(Map.of(SHARED, Fence.RAISING), Set.of(SHARED));

    @Test
    void theFirstShareIsGrantedOnlyOnceItsFenceHasSettled() {
        AllocatedClaim first = tenant("first", SHARED, 50, WAITING);

        assertThat(decide(NOTHING, first)).isEqualTo(new Ruling(Map.of(SHARED, Fence.RAISING), Map.of(), Set.of()));
        assertThat(decide(SETTLED, first).grants()).containsExactly("first");
    }

    @Test
    void anExclusiveClaimBeatsAWaitingShareThatCameFirst() {
        Ruling ruling = decide(SETTLED, tenant("share", SHARED, 50, WAITING), tenant("cut", PARTITION, 100, FIRM));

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
        assertThat(decide(new Memory(Map.of(SHARED, Fence.OPEN), Set.of(SHARED)))
                        .fences())
                .containsEntry(SHARED, Fence.CLOSING);
        assertThat(decide(new Memory(Map.of(SHARED, Fence.CLOSING), Set.of(SHARED)))
                        .fences())
                .isEmpty();
    }

    @Test
    void theClaimThatTheNodeDidNotPrepareIsStrandedWhileTheOtherStays() {
        var cards = List.of(new Card(H100, 0)
                .heldBy(new Holder(SHARED, "team", "share", "share"))
                .build());
        AllocatedClaim late = tenant("late", PARTITION, 100, FIRM);

        assertThat(Stranded.find(cards, List.of(late, tenant("share", SHARED, 50, FIRM)), ALL_GATES))
                .containsOnlyKeys("late");
        assertThat(Stranded.find(cards, List.of(late), ALL_GATES)).isEmpty();
    }

    @Test
    void aLockedModeStrandsAClaimButASickCardMayRecover() {
        List<AllocatedClaim> cut = List.of(tenant("cut", PARTITION, 100, FIRM));

        assertThat(Stranded.find(List.of(new Card(H100, 0).lockedInMode(false).build()), cut, ALL_GATES))
                .containsOnlyKeys("cut");
        assertThat(Stranded.find(List.of(new Card(H100, 0).sick().build()), cut, ALL_GATES))
                .isEmpty();
    }

    private static AllocatedClaim tenant(String uid, DeviceName device, int percent, Standing standing) {
        return new AllocatedClaim(uid, List.of(new Use(device, percent)), standing);
    }

    private static Ruling decide(Memory memory, AllocatedClaim... tenants) {
        return Arbiter.decide(node(H100, 1), List.of(tenants), memory);
    }
}
