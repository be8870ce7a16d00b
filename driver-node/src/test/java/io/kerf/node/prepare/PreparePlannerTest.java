package io.kerf.node.prepare;

import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.api.adapter.Card;
import io.kerf.api.device.Capabilities;
import io.kerf.api.device.DeviceId;
import io.kerf.api.device.DeviceName;
import io.kerf.api.device.Partition;
import io.kerf.api.device.PciAddress;
import io.kerf.api.device.Profile;
import io.kerf.api.device.Slot;
import io.kerf.node.FakeAdapter;
import io.kerf.node.records.ClaimRecord;
import io.kerf.node.records.ClaimRef;
import io.kerf.node.records.Hold;
import io.kerf.node.records.Ledger;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class PreparePlannerTest {
    private static final PciAddress CARD = PciAddress.parse("0000:18:00.0");
    private static final ClaimRef CLAIM = new ClaimRef("team", "new", "new");
    private static final Ledger EMPTY = new Ledger(List.of());

    @Test
    void aPlacementThatTheCardLacksIsRefusedWithThoseItHas() {
        assertThat(refusal(decide(card(), EMPTY, mig("3g40gb-at2")))).contains("3g.40gb at [0, 4]");
    }

    @Test
    void aCardWithoutPartitionsIsOnlyServedWhole() {
        Card plain = new Card(
                "GPU-1",
                "1.0",
                new Capabilities("Small", "Old", "CUDA", "7.5", 16000, null, List.of(), 0),
                "0",
                false,
                null,
                List.of());
        assertThat(refusal(decide(plain, EMPTY, mig("1g10gb-at0")))).contains("only be used whole");
        assertThat(decide(plain, EMPTY, DeviceId.whole(CARD)))
                .isEqualTo(new PreparePlan.Accepted(List.of(Hold.exclusive(DeviceId.whole(CARD), false, false))));
    }

    @Test
    void aDeviceGivenTwiceToOneClaimIsRefused() {
        assertThat(refusal(decide(card(), EMPTY, DeviceId.whole(CARD), DeviceId.whole(CARD))))
                .contains("same claim");
    }

    @Test
    void aFixedPartitionIsUsedAsItIsOrNotAtAll() {
        DeviceId device = mig("2g20gb-at0");
        Card usable = card(new Partition(device.slot(), "PART-1"));
        assertThat(decide(usable, EMPTY, device))
                .isEqualTo(new PreparePlan.Accepted(List.of(Hold.exclusive(device, false, true))));
        assertThat(refusal(decide(usable, EMPTY, mig("1g10gb-at1")))).contains("2g.20gb at 0", "did not make");
        assertThat(refusal(decide(card(new Partition(device.slot(), null)), EMPTY, device)))
                .contains("unusable");
    }

    @Test
    void aClaimsOwnHalfMadePartitionIsStillItsOwn() {
        Hold hold = Hold.exclusive(mig("2g20gb-at0"), true, false);
        Ledger ledger =
                new Ledger(List.of(new ClaimRecord(CLAIM, List.of(), List.of(hold), ClaimRecord.Phase.PREPARED)));
        assertThat(decide(card(new Partition(hold.hardware().slot(), null)), ledger, hold.hardware()))
                .isEqualTo(new PreparePlan.Accepted(List.of(hold)));
    }

    @Test
    void twoClaimsGoTogetherExactlyWhenTheirMemorySlicesAreApart() {
        Map<DeviceId, Integer> slices = new HashMap<>(Map.of(DeviceId.whole(CARD), 0xff));
        for (Profile profile : FakeAdapter.CAPABILITIES.profiles()) {
            profile.starts()
                    .forEach(start -> slices.put(
                            new DeviceId(CARD, new Slot(profile.name(), start)), ((1 << profile.size()) - 1) << start));
        }
        slices.forEach((held, heldSlices) -> slices.forEach((wanted, wantedSlices) -> {
            ClaimRecord holder = new ClaimRecord(
                    new ClaimRef("team", "old", "old"),
                    List.of(),
                    List.of(Hold.exclusive(held, held.slot() != null, false)),
                    ClaimRecord.Phase.PREPARED);
            PreparePlan verdict = decide(card(), new Ledger(List.of(holder)), wanted);
            if ((heldSlices & wantedSlices) == 0) {
                assertThat(verdict).isEqualTo(new PreparePlan.Accepted(List.of(Hold.exclusive(wanted, true, false))));
            } else {
                assertThat(refusal(verdict)).contains(held.name(), "held by claim team/old");
            }
        }));
    }

    private static PreparePlan decide(Card card, Ledger ledger, DeviceId... devices) {
        List<Grant> grants = Stream.of(devices)
                .map(device -> new Grant("gpu", DeviceName.exclusive(device), false, null, null))
                .toList();
        return PreparePlanner.plan(new Allocation(CLAIM, "pool", grants, List.of()), Map.of(CARD, card), ledger);
    }

    private static String refusal(PreparePlan verdict) {
        return verdict instanceof PreparePlan.Rejected rejected ? rejected.message() : verdict.toString();
    }

    private static Card card(Partition... partitions) {
        return new Card("GPU-1", "1.0", FakeAdapter.CAPABILITIES, "0", true, null, List.of(partitions));
    }

    private static DeviceId mig(String slot) {
        return DeviceId.of("mig-0000-18-00-0-" + slot);
    }
}
