package io.kerf.controller.slices;

import static io.kerf.controller.Fixtures.A30;
import static io.kerf.controller.Fixtures.ALL_GATES;
import static io.kerf.controller.Fixtures.H100;
import static io.kerf.controller.Fixtures.NO_GATES;
import static io.kerf.controller.Fixtures.node;
import static io.kerf.controller.Fixtures.slot;
import static io.kerf.controller.Fixtures.whole;
import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.api.device.DeviceId;
import io.kerf.api.device.DeviceName;
import io.kerf.controller.Fixtures.Card;
import io.kerf.controller.scheduler.Features;
import io.kerf.controller.snapshot.Gpu;
import io.kerf.kube.v1alpha1.PhysicalGPUStatus.Holder;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class ExclusiveDevicePlannerTest {
    @Test
    void smallShapesComeFirstAndEachGpuFillsFromItsFarEnd() {
        List<DeviceId> order = ids(node(H100, 2), ALL_GATES);

        assertThat(order).hasSize(52).startsWith(slot(0, "1g.10gb", 6), slot(0, "1g.10gb", 5));
        assertThat(order)
                .containsSubsequence(
                        slot(0, "1g.10gb", 0),
                        slot(1, "1g.10gb", 6),
                        slot(0, "1g.10gb+me", 6),
                        slot(1, "1g.20gb", 0),
                        slot(0, "2g.20gb", 4),
                        slot(0, "3g.40gb", 4),
                        whole(0),
                        whole(1));
    }

    @Test
    void ordinalsCountTheDevicesOfOneShapeFromBothEnds() {
        assertThat(entries(node(H100, 3), ALL_GATES))
                .filteredOn(entry -> entry.id().slot() == null)
                .map(entry -> (SliceDevice.Exclusive) entry.access())
                .map(entry -> List.of(entry.ordinal(), entry.ordinalFromEnd()))
                .containsExactly(List.of(0, 2), List.of(1, 1), List.of(2, 0));
    }

    @Test
    void nothingThatOverlapsAPodOfTheDevicePluginIsOffered() {
        List<Gpu> gpus = List.of(
                new Card(H100, 0)
                        .heldBy(new Holder(DeviceName.exclusive(whole(0)), "team", "old", "plugin-1"))
                        .build(),
                new Card(H100, 1)
                        .withFixed("3g.40gb", 0)
                        .withFixed("3g.40gb", 4)
                        .heldBy(new Holder(DeviceName.exclusive(slot(1, "3g.40gb", 0)), "team", "old", "plugin-2"))
                        .build());

        assertThat(ids(gpus, ALL_GATES)).containsExactly(slot(1, "3g.40gb", 4));
    }

    @Test
    void nothingThatOverlapsAUnhealthyPartitionIsOffered() {
        List<Gpu> gpus = List.of(
                new Card(H100, 0).withSick("2g.20gb", 4).build(),
                new Card(H100, 1)
                        .withFixed("3g.40gb", 0)
                        .withFixed("3g.40gb", 4)
                        .withSick("3g.40gb", 4)
                        .build());

        assertThat(ids(gpus, ALL_GATES))
                .contains(slot(0, "4g.40gb", 0), slot(0, "1g.10gb", 6), slot(1, "3g.40gb", 0))
                .doesNotContain(whole(0), slot(0, "2g.20gb", 4), slot(0, "1g.10gb", 5), slot(0, "3g.40gb", 4))
                .doesNotContain(slot(1, "3g.40gb", 4));
    }

    @Test
    void withoutCountersOnlyWholeGpusAndExistingPartitionsAreOffered() {
        List<Gpu> gpus = List.of(
                new Card(H100, 0).build(),
                new Card(H100, 1).withFixed("3g.40gb", 4).build());

        assertThat(ids(gpus, NO_GATES)).containsExactly(slot(1, "3g.40gb", 4), whole(0));
        assertThat(entries(gpus, NO_GATES))
                .allMatch(entry ->
                        ((SliceDevice.Exclusive) entry.access()).units().isEmpty());
    }

    @Test
    void whatOverlapsAFixedPartitionIsNotOfferedAndTheRestOfItsGpuIs() {
        assertThat(ids(List.of(new Card(A30, 0).withFixed("2g.12gb+me", 0).build()), ALL_GATES))
                .containsExactly(
                        slot(0, "1g.6gb", 3), slot(0, "1g.6gb", 2), slot(0, "2g.12gb", 2), slot(0, "2g.12gb+me", 0));
    }

    @Test
    void aGpuLockedInItsModeOffersWhatThatModeAllows() {
        assertThat(ids(List.of(new Card(A30, 0).lockedInMode(false).build()), ALL_GATES))
                .containsExactly(whole(0));
        assertThat(ids(List.of(new Card(A30, 0).lockedInMode(true).build()), ALL_GATES))
                .hasSize(13)
                .doesNotContain(whole(0));
    }

    @Test
    void aUnhealthyGpuKeepsOnlyItsAllocatedDevices() {
        assertThat(ids(List.of(new Card(A30, 0).sick().build()), ALL_GATES, slot(0, "1g.6gb", 1)))
                .containsExactly(slot(0, "1g.6gb", 1));
    }

    @Test
    void anAllocationChangesNothingThatCountersGuard() {
        assertThat(entries(node(A30, 1), ALL_GATES, slot(0, "1g.6gb", 1))).isEqualTo(entries(node(A30, 1), ALL_GATES));
    }

    @Test
    void twoAllocationsThatOverlapAreNeverBothPublished() {
        assertThat(ids(node(A30, 1), ALL_GATES, slot(0, "1g.6gb", 1), slot(0, "2g.12gb", 0)))
                .contains(slot(0, "1g.6gb", 1), slot(0, "2g.12gb", 2))
                .doesNotContain(slot(0, "2g.12gb", 0), slot(0, "1g.6gb", 0), whole(0));
    }

    @Test
    void aPartitionThatOutlivesItsGateStillKeepsItsGpu() {
        assertThat(ids(node(A30, 2), NO_GATES, slot(0, "1g.6gb", 1))).containsExactly(whole(1));
    }

    private static List<SliceDevice> entries(List<Gpu> gpus, Features features, DeviceId... allocated) {
        var occupancy = new Occupancy(List.of(allocated), Map.of());
        return ExclusiveDevicePlanner.of(
                Plans.devices(gpus, occupancy, Plans.defaultCatalog(features, gpus)), GpuOrder.NONE);
    }

    private static List<DeviceId> ids(List<Gpu> gpus, Features features, DeviceId... allocated) {
        return entries(gpus, features, allocated).stream().map(SliceDevice::id).toList();
    }
}
