package io.kerf.controller.capacity;

import io.kerf.api.device.DeviceName;
import io.kerf.controller.gpuclass.Catalog;
import io.kerf.controller.scheduler.Features;
import io.kerf.controller.snapshot.Gpu;
import io.kerf.controller.snapshot.UnavailableReason;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Every device that a GPU could give.
 *
 * @param items the narrowest first
 * @param gaps the space that no claim holds, as the largest exclusive devices that fill it, the largest first
 */
public record GpuAvailability(Gpu gpu, List<DeviceAvailability> items, List<DeviceAvailability> gaps) {

    static GpuAvailability of(Gpu gpu, @Nullable UnavailableReason outage, List<Taken> taken, Catalog catalog) {
        Features features = catalog.features();
        var appraiser = new Appraiser(gpu, outage, taken, features);
        var ideal = features.withAllGates();
        List<DeviceAvailability> items = Stream.concat(
                        gpu.potentialDevices(ideal).stream().map(DeviceName::exclusive), catalog.shares(gpu).stream())
                .map(appraiser::item)
                .sorted(Comparator.comparingInt(item -> Long.bitCount(item.units())))
                .toList();
        return new GpuAvailability(gpu, items, gaps(items));
    }

    /** How much of the GPU's memory is free, up to 1. */
    public double freePart() {
        return gaps.stream().mapToDouble(DeviceAvailability::part).sum();
    }

    public long freeMiB() {
        return gaps.stream().mapToLong(gap -> gap.full().memoryMiB()).sum();
    }

    /** The free memory that no claim can have in one device with the rest. */
    public long fragmentedMiB() {
        return gaps.stream().skip(1).mapToLong(gap -> gap.full().memoryMiB()).sum();
    }

    private static List<DeviceAvailability> gaps(List<DeviceAvailability> items) {
        List<DeviceAvailability> gaps = new ArrayList<>();
        items.stream()
                .filter(item -> item.name().strategy() == null
                        && Scenario.NOW.room(item).percent() > 0)
                .sorted(Comparator.comparingLong(item -> -item.full().memoryMiB()))
                .forEachOrdered(item -> {
                    if (gaps.stream().noneMatch(item::overlaps)) {
                        gaps.add(item);
                    }
                });
        return List.copyOf(gaps);
    }
}
