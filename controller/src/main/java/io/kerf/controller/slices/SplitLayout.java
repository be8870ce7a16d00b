package io.kerf.controller.slices;

import io.kerf.controller.scheduler.Features;
import io.kerf.controller.snapshot.Gpu;
import java.util.ArrayList;
import java.util.List;

/** The layout from 1.35: counters in slices of their own. From 1.36 the scheduler reads slices in order of name. */
record SplitLayout(Features features) implements SliceLayout {
    private static final int MAX_COUNTER_SETS = 8;
    private static final int MAX_DEVICES_WITH_COUNTERS = 64;

    @Override
    public List<GpuGroup> group(List<Gpu> gpus) {
        return GpuGroup.split(gpus, features, each -> each.mostDevices() <= MAX_DEVICES_WITH_COUNTERS);
    }

    @Override
    public List<Content> arrangeExclusive(List<GpuGroup> groups, GpuOrder gpuOrder, List<SliceDevice> entries) {
        List<Content> slices = new ArrayList<>();
        for (GpuGroup group : groups) {
            slices.add(new Content(
                    "%02d".formatted(slices.size()),
                    group.scope(),
                    gpuOrder.within(group),
                    List.of(),
                    group.devices(entries)));
        }
        List<Gpu> gpus = groups.stream().flatMap(group -> group.gpus().stream()).toList();
        int counterSlices = 0;
        for (GpuGroup group :
                GpuGroup.split(gpus, features, each -> each.counters().size() <= MAX_COUNTER_SETS)) {
            if (!group.counters().isEmpty()) {
                slices.add(new Content(
                        "counters-" + counterSlices++, group.scope(), GpuOrder.NONE, group.counters(), List.of()));
            }
        }
        return slices;
    }
}
