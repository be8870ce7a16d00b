package io.kerf.controller.slices;

import io.fabric8.kubernetes.api.model.resource.v1.CounterSet;
import io.fabric8.kubernetes.api.model.resource.v1.Device;
import io.kerf.controller.gpuclass.Catalog;
import io.kerf.controller.scheduler.Features;
import io.kerf.controller.scheduler.SchedulerQuirk;
import io.kerf.controller.snapshot.Gpu;
import java.util.ArrayList;
import java.util.List;

/** Spreads a node's devices and counters over slices. No layout is valid both on 1.34 and after it. */
interface SliceLayout {
    /**
     * The content of one slice.
     *
     * @param suffix ends the slice's name
     * @param scope names all that could ever be in this slice. It depends on the hardware and not on its use, so that a
     *     device does not move between slices
     * @param gpuOrder of the GPUs whose exclusive devices are in this slice
     */
    record Content(
            String suffix, List<String> scope, GpuOrder gpuOrder, List<CounterSet> counters, List<Device> devices) {}

    /** The GPUs whose exclusive devices share each slice. */
    List<GpuGroup> group(List<Gpu> gpus);

    List<Content> arrangeExclusive(List<GpuGroup> groups, GpuOrder gpuOrder, List<SliceDevice> entries);

    /** Shared devices take no counters, so every version accepts the same slices of them. */
    default Content finishShared(Content slice) {
        return slice;
    }

    /** All slices of one node, given the GPU order in those that it has now. */
    static List<Content> arrange(List<Gpu> gpus, Occupancy occupancy, GpuOrder published, Catalog catalog) {
        SliceLayout layout = of(catalog.features());
        List<GpuGroup> exclusive = layout.group(gpus);
        GpuOrder gpuOrder = published.revised(exclusive, occupancy);
        List<Content> slices = new ArrayList<>(layout.arrangeExclusive(
                exclusive, gpuOrder, ExclusiveDevicePlanner.of(gpus, occupancy, gpuOrder, catalog)));
        List<SharedDevicePlanner.Group> groups = SharedDevicePlanner.of(gpus, occupancy, gpuOrder, catalog);
        for (int i = 0; i < groups.size(); i++) {
            List<Device> devices =
                    groups.get(i).entries().stream().map(DeviceEncoder::of).toList();
            slices.add(layout.finishShared(
                    new Content("shares-" + i, groups.get(i).scope(), GpuOrder.NONE, List.of(), devices)));
        }
        return slices;
    }

    private static SliceLayout of(Features features) {
        return features.has(SchedulerQuirk.COUNTERS_BESIDE_DEVICES)
                ? new CombinedLayout(features)
                : new SplitLayout(features);
    }
}
