package io.kerf.controller.slices;

import io.fabric8.kubernetes.api.model.resource.v1.CounterSet;
import io.fabric8.kubernetes.api.model.resource.v1.Device;
import io.kerf.controller.scheduler.Features;
import io.kerf.controller.scheduler.Features.Gate;
import io.kerf.controller.slices.SliceLayout.Content;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/**
 * The layout of 1.34, where counters share a slice with their devices, and every workaround for that version.
 *
 * <p>With DRAConsumableCapacity on, its scheduler checks the k-th device of a request against the capacity of the k-th
 * device <em>of the slice</em> too (kubernetes/kubernetes#133705). If the slice is shorter the scheduler panics, so each
 * is padded to the largest count that a claim can have. If that device is too small or full the request fails, so each
 * begins with placeholders that have room for anything.
 *
 * <p>With DRADeviceTaints on, the scheduler and the controller manager panic if a slice grows while they handle a new
 * DeviceClass. So placeholders also stand in for the devices that are withdrawn, and a slice of another length has
 * another name.
 */
record CombinedLayout(Features features) implements SliceLayout {
    private static final int MAX_DEVICES = 128;
    private static final int MAX_COUNTERS = 32;
    private static final int MAX_COUNT = 32;
    private static final int LEADING = 8;

    @Override
    public List<GpuGroup> group(List<GpuDevices> gpus) {
        return GpuGroup.split(gpus, CombinedLayout::fits);
    }

    @Override
    public List<Content> arrangeExclusive(List<GpuGroup> groups, GpuOrder gpuOrder, List<SliceDevice> shown) {
        List<Content> slices = new ArrayList<>();
        for (GpuGroup group : groups) {
            var slice = new Content(
                    "%02d".formatted(slices.size()),
                    group.scope(),
                    gpuOrder.within(group),
                    group.counters(),
                    group.devices(shown));
            // Without counters nothing stops a careless class from taking a placeholder, so there none comes first.
            int leading = features.cutsOnDemand() ? LEADING : 0;
            slices.add(
                    features.has(Gate.CONSUMABLE_CAPACITY) || features.has(Gate.DEVICE_TAINTS)
                            ? padded(slice, group.listedDevices(), leading, !slices.isEmpty())
                            : slice);
        }
        return slices;
    }

    @Override
    public List<Content> arrangeShared(List<SliceDevice> potential, List<SliceDevice> shown) {
        List<Content> slices = new ArrayList<>();
        for (ProfileGroup group : ProfileGroup.split(potential, MAX_DEVICES - LEADING)) {
            var slice = new Content(
                    "shares-" + slices.size(), group.scope(), GpuOrder.NONE, List.of(), group.devices(shown));
            slices.add(padded(slice, group.members().size(), LEADING, false));
        }
        return slices;
    }

    private static boolean fits(GpuGroup group) {
        int counters = group.counters().stream()
                .mapToInt(set -> set.getCounters().size())
                .sum();
        return counters <= MAX_COUNTERS && group.mostDevices() <= MAX_DEVICES - LEADING;
    }

    private Content padded(Content slice, int mostDevices, int leading, boolean triedLast) {
        int length = Math.max(MAX_COUNT, leading + mostDevices);
        List<Device> placeholders = IntStream.range(0, length - slice.devices().size())
                .mapToObj(i -> DeviceEncoder.placeholder("placeholder-%s-%d".formatted(slice.suffix(), i)))
                .toList();
        List<CounterSet> counters = features.cutsOnDemand() ? forbid(placeholders, slice) : slice.counters();
        if (triedLast && leading > 0 && features.has(Gate.BINDING_CONDITIONS)) {
            // Slices are read in no set order, except that those with a binding condition anywhere come last.
            placeholders.getFirst().setBindingConditions(List.of("Never"));
            placeholders.getFirst().setBindingFailureConditions(List.of("Always"));
        }
        List<Device> devices = new ArrayList<>(placeholders);
        devices.addAll(leading, slice.devices());
        return new Content(slice.suffix() + "-of-" + length, slice.scope(), slice.gpuOrder(), counters, devices);
    }

    /** Has each placeholder take two of a counter that holds one, and returns the slice's counters. */
    private static List<CounterSet> forbid(List<Device> placeholders, Content slice) {
        List<CounterSet> counters = slice.counters().isEmpty()
                ? List.of(DeviceEncoder.counterSet("placeholder-" + slice.suffix(), List.of("none")))
                : slice.counters();
        CounterSet set = counters.getFirst();
        List<String> unit = set.getCounters().keySet().stream().limit(1).toList();
        placeholders.forEach(
                each -> each.setConsumesCounters(List.of(DeviceEncoder.consumption(set.getName(), unit, 2))));
        return counters;
    }
}
