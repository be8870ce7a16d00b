package io.kerf.controller.slices;

import static io.kerf.api.device.Strategy.MPS;
import static io.kerf.controller.Fixtures.ALL_GATES;
import static io.kerf.controller.Fixtures.H100;
import static io.kerf.controller.Fixtures.NO_GATES;
import static io.kerf.controller.Fixtures.catalog;
import static io.kerf.controller.Fixtures.gpuClass;
import static io.kerf.controller.Fixtures.node;
import static io.kerf.controller.Fixtures.slot;
import static io.kerf.controller.Fixtures.whole;
import static io.kerf.controller.slices.Plans.IDLE;
import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.api.device.DeviceName;
import io.kerf.controller.sharegate.ShareGate;
import io.kerf.controller.slices.SliceLayout.Content;
import io.kerf.controller.snapshot.Gpu;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class SharedDevicePlannerTest {
    private static final List<Gpu> GPUS = node(H100, 3);

    @Test
    void sharesArePublishedOnlyWhereAClassOffersThem() {
        assertThat(entries("{}", IDLE)).isEmpty();
        assertThat(entries("{offers: [MPS], names: [node-1-1]}", IDLE))
                .map(SliceDevice::name)
                .containsExactly(new DeviceName(whole(1), MPS));
        assertThat(SharedDevicePlanner.potential(
                        Plans.devices(GPUS, IDLE, catalog(NO_GATES, GPUS, gpuClass("gpu", "{offers: [MPS]}"))), IDLE))
                .isEmpty();
    }

    @Test
    void aGpuThatIsSharedAlreadyComesFirstAndAloneNeedsNoWait() {
        var occupancy = new Occupancy(
                List.of(), Map.of(new DeviceName(whole(0), MPS), new ShareGate(ShareGate.Phase.OPEN, null)));

        assertThat(entries("{offers: [MPS, TimeSlicing]}", occupancy))
                .map(entry -> entry.name() + " " + ((SliceDevice.Shared) entry.access()).gated())
                .startsWith("gpu-0000-01-00-0-mps false", "gpu-0000-03-00-0-mps true")
                .noneMatch(each -> each.startsWith("gpu-0000-01-00-0-ts"));
    }

    @Test
    void aDeviceInUseComesBeforeOneThatIsOpeningAndThatBeforeOneWhoseLastShareHasEnded() {
        var occupancy = new Occupancy(
                List.of(),
                Map.of(
                        new DeviceName(slot(2, "1g.10gb", 6), MPS), ShareGate.CLOSING,
                        new DeviceName(slot(2, "1g.10gb", 5), MPS), new ShareGate(ShareGate.Phase.OPENING, null),
                        new DeviceName(slot(0, "1g.10gb", 0), MPS), new ShareGate(ShareGate.Phase.OPEN, null)));

        assertThat(entries("{nvidia: {mig: {profile: 1g.10gb}}, sharing: {strategy: MPS}}", occupancy))
                .map(SliceDevice::id)
                .startsWith(slot(0, "1g.10gb", 0), slot(2, "1g.10gb", 5), slot(2, "1g.10gb", 6));
    }

    @Test
    void aSharedPartitionIsCutFromACardThatIsCutAlready() {
        var occupancy = new Occupancy(List.of(slot(0, "3g.40gb", 4)), Map.of());

        assertThat(entries("{nvidia: {mig: {profile: 2g.20gb}}, sharing: {strategy: MPS}}", occupancy))
                .map(SliceDevice::id)
                .startsWith(slot(0, "2g.20gb", 2), slot(0, "2g.20gb", 0), slot(2, "2g.20gb", 4));
    }

    @Test
    void theDevicesOfOneKindShareASliceWhateverIsInUse() {
        List<Gpu> gpus = node(H100, 8);
        var catalog = catalog(ALL_GATES, gpus, gpuClass("gpu", "{offers: [MIG, MPS, TimeSlicing]}"));
        List<Content> idle = Plans.arrange(gpus, IDLE, catalog);

        assertThat(idle)
                .filteredOn(group -> group.scope().stream().anyMatch(name -> name.matches(".*-1g10gb-at.-mps")))
                .hasSize(1);
        assertThat(Plans.arrange(gpus, new Occupancy(List.of(whole(3)), Map.of()), catalog))
                .map(Content::scope)
                .isEqualTo(idle.stream().map(Content::scope).toList());
    }

    private static List<SliceDevice> entries(String spec, Occupancy occupancy) {
        return SharedDevicePlanner.of(
                Plans.devices(GPUS, occupancy, catalog(ALL_GATES, GPUS, gpuClass("gpu", spec))),
                occupancy,
                GpuOrder.NONE);
    }
}
