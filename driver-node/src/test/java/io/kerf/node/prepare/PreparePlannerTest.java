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
import io.kerf.api.state.Owner;
import io.kerf.node.FakeAdapter;
import io.kerf.node.checkpoint.Checkpoint;
import io.kerf.node.checkpoint.CheckpointSnapshot;
import io.kerf.node.checkpoint.PreparedDevice;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class PreparePlannerTest {
    private static final PciAddress GPU = PciAddress.parse("0000:18:00.0");
    private static final Owner CLAIM = new Owner.Claim("team", "new", "new");
    private static final CheckpointSnapshot EMPTY = new CheckpointSnapshot(List.of());

    @Test
    void aPlacementThatTheGpuLacksIsRefusedWithThoseItHas() {
        assertThat(refusal(decide(gpu(), EMPTY, mig("3g40gb-at2")))).contains("3g.40gb at [0, 4]");
    }

    @Test
    void aGpuWithoutPartitionsIsOnlyServedWhole() {
        Card plain = new Card(
                "GPU-1",
                "1.0",
                new Capabilities("Small", "Old", "CUDA", "7.5", 16000, null, List.of(), 0),
                "0",
                false,
                null,
                List.of());
        assertThat(refusal(decide(plain, EMPTY, mig("1g10gb-at0")))).contains("only be used whole");
        assertThat(decide(plain, EMPTY, DeviceId.whole(GPU)))
                .isEqualTo(
                        new PreparePlan.Accepted(List.of(PreparedDevice.exclusive(DeviceId.whole(GPU), false, false))));
    }

    @Test
    void aDeviceGivenTwiceToOneClaimIsRefused() {
        assertThat(refusal(decide(gpu(), EMPTY, DeviceId.whole(GPU), DeviceId.whole(GPU))))
                .contains("same claim");
    }

    @Test
    void aFixedPartitionIsUsedAsItIsOrNotAtAll() {
        DeviceId device = mig("2g20gb-at0");
        Card usable = gpu(new Partition(device.slot(), "PART-1"));
        assertThat(decide(usable, EMPTY, device))
                .isEqualTo(new PreparePlan.Accepted(List.of(PreparedDevice.exclusive(device, false, true))));
        assertThat(refusal(decide(usable, EMPTY, mig("1g10gb-at1")))).contains("2g.20gb at 0", "did not make");
        assertThat(refusal(decide(gpu(new Partition(device.slot(), null)), EMPTY, device)))
                .contains("unusable");
    }

    @Test
    void aClaimsOwnHalfMadePartitionIsStillItsOwn() {
        PreparedDevice prepared = PreparedDevice.exclusive(mig("2g20gb-at0"), true, false);
        CheckpointSnapshot checkpoints = new CheckpointSnapshot(
                List.of(new Checkpoint(CLAIM, List.of(), List.of(prepared), Checkpoint.Phase.PREPARED)));
        assertThat(decide(gpu(new Partition(prepared.hardware().slot(), null)), checkpoints, prepared.hardware()))
                .isEqualTo(new PreparePlan.Accepted(List.of(prepared)));
    }

    @Test
    void twoClaimsGoTogetherExactlyWhenTheirMemorySlicesAreApart() {
        Map<DeviceId, Integer> slices = new HashMap<>(Map.of(DeviceId.whole(GPU), 0xff));
        for (Profile profile : FakeAdapter.CAPABILITIES.profiles()) {
            profile.starts()
                    .forEach(start -> slices.put(
                            new DeviceId(GPU, new Slot(profile.name(), start)), ((1 << profile.size()) - 1) << start));
        }
        slices.forEach((held, heldSlices) -> slices.forEach((wanted, wantedSlices) -> {
            Checkpoint holder = new Checkpoint(
                    new Owner.Claim("team", "old", "old"),
                    List.of(),
                    List.of(PreparedDevice.exclusive(held, held.slot() != null, false)),
                    Checkpoint.Phase.PREPARED);
            PreparePlan verdict = decide(gpu(), new CheckpointSnapshot(List.of(holder)), wanted);
            if ((heldSlices & wantedSlices) == 0) {
                assertThat(verdict)
                        .isEqualTo(new PreparePlan.Accepted(List.of(PreparedDevice.exclusive(wanted, true, false))));
            } else {
                assertThat(refusal(verdict)).contains(held.name(), "held by claim team/old");
            }
        }));
    }

    private static PreparePlan decide(Card gpu, CheckpointSnapshot checkpoints, DeviceId... devices) {
        List<AllocatedDevice> allocated = Stream.of(devices)
                .map(device -> new AllocatedDevice("gpu", DeviceName.exclusive(device), false, null, null))
                .toList();
        return PreparePlanner.plan(new Allocation(CLAIM, "pool", allocated, List.of()), Map.of(GPU, gpu), checkpoints);
    }

    private static String refusal(PreparePlan verdict) {
        return verdict instanceof PreparePlan.Rejected rejected ? rejected.message() : verdict.toString();
    }

    private static Card gpu(Partition... partitions) {
        return new Card("GPU-1", "1.0", FakeAdapter.CAPABILITIES, "0", true, null, List.of(partitions));
    }

    private static DeviceId mig(String slot) {
        return DeviceId.of("mig-0000-18-00-0-" + slot);
    }
}
