package io.kerf.controller.slices;

import io.fabric8.kubernetes.api.model.resource.v1.Device;
import io.kerf.controller.gpuclass.Catalog;
import io.kerf.controller.scheduler.Features;
import io.kerf.controller.scheduler.Features.Gate;
import io.kerf.controller.scheduler.SchedulerQuirk;
import io.kerf.controller.slices.SliceLayout.Content;
import java.util.ArrayList;
import java.util.List;

/**
 * The layout from 1.35: counters in slices of their own. From 1.36 the scheduler reads slices in order of name.
 *
 * <p>With DRADeviceTaints on, the scheduler and the controller manager panic if a slice grows while they handle a
 * DeviceTaintRule. So placeholders stand in for the devices that are hidden, and a slice of another length has another
 * name. To taint those devices instead would give them to any claim that tolerates everything.
 *
 * @param byProfile whether a slice holds some profiles of all GPUs, rather than all profiles of some
 */
record SplitLayout(Features features, boolean byProfile) implements SliceLayout {
    private static final int MAX_COUNTER_SETS = 8;
    private static final int MAX_DEVICES = 128;
    private static final int MAX_DEVICES_WITH_COUNTERS_OR_TAINTS = 64;

    /** Where slices are read in any order, only one that has every profile can put the smallest first. */
    static SplitLayout of(List<GpuDevices> gpus, Catalog catalog) {
        Features features = catalog.features();
        boolean needsProfilesInOrder = features.has(SchedulerQuirk.SLICES_IN_ANY_ORDER)
                && gpus.stream().anyMatch(each -> catalog.offersSmallestProfile(each.gpu()));
        return new SplitLayout(features, !new GpuGroup(gpus).counters().isEmpty() && !needsProfilesInOrder);
    }

    @Override
    public List<GpuGroup> group(List<GpuDevices> gpus) {
        return GpuGroup.split(gpus, each -> byProfile || each.mostDevices() <= MAX_DEVICES_WITH_COUNTERS_OR_TAINTS);
    }

    @Override
    public List<Content> arrangeExclusive(List<GpuGroup> groups, GpuOrder gpuOrder, List<SliceDevice> shown) {
        List<Content> slices = new ArrayList<>();
        for (GpuGroup group : groups) {
            GpuOrder order = gpuOrder.within(group);
            if (byProfile) {
                List<SliceDevice> potential = ExclusiveDevicePlanner.potential(group.members());
                for (ProfileGroup each : ProfileGroup.split(potential, MAX_DEVICES_WITH_COUNTERS_OR_TAINTS)) {
                    slices.add(slice("", slices.size(), each, order, shown));
                }
            } else {
                var slice = new Content(
                        "%02d".formatted(slices.size()), group.scope(), order, List.of(), group.devices(shown));
                slices.add(padded(slice, group.listedDevices()));
            }
        }
        List<GpuDevices> gpus =
                groups.stream().flatMap(group -> group.members().stream()).toList();
        int counterSlices = 0;
        for (GpuGroup group : GpuGroup.split(gpus, each -> each.counters().size() <= MAX_COUNTER_SETS)) {
            if (!group.counters().isEmpty()) {
                slices.add(new Content(
                        "counters-" + counterSlices++, group.scope(), GpuOrder.NONE, group.counters(), List.of()));
            }
        }
        return slices;
    }

    @Override
    public List<Content> arrangeShared(List<SliceDevice> potential, List<SliceDevice> shown) {
        int mostDevices = features.has(Gate.DEVICE_TAINTS) || features.countersGuardShares()
                ? MAX_DEVICES_WITH_COUNTERS_OR_TAINTS
                : MAX_DEVICES;
        List<Content> slices = new ArrayList<>();
        for (ProfileGroup each : ProfileGroup.split(potential, mostDevices)) {
            slices.add(slice("shares-", slices.size(), each, GpuOrder.NONE, shown));
        }
        return slices;
    }

    private Content slice(String prefix, int index, ProfileGroup group, GpuOrder order, List<SliceDevice> shown) {
        return padded(
                new Content("%s%02d".formatted(prefix, index), group.scope(), order, List.of(), group.devices(shown)),
                group.members().size());
    }

    private Content padded(Content slice, int length) {
        if (!features.has(Gate.DEVICE_TAINTS)) {
            return slice;
        }
        List<Device> devices = new ArrayList<>(slice.devices());
        for (int i = 0; devices.size() < length; i++) {
            devices.add(DeviceEncoder.taintedPlaceholder("placeholder-%s-%d".formatted(slice.suffix(), i)));
        }
        return new Content(slice.suffix() + "-of-" + length, slice.scope(), slice.gpuOrder(), List.of(), devices);
    }
}
