package io.kerf.controller.slices;

import io.kerf.api.device.DeviceId;
import io.kerf.api.device.DeviceName;
import io.kerf.api.state.Capacity;
import io.kerf.api.state.GpuState;
import io.kerf.controller.gpuclass.Catalog;
import io.kerf.controller.scheduler.Features;
import io.kerf.controller.snapshot.Gpu;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Which devices of one GPU have a place in the slices, and which of them are shown now.
 *
 * @param tokens of the selections that cover the GPU
 * @param potential the exclusive devices that it could ever show to the present classes
 * @param listed those of them that its {@link Partitioning} has
 * @param shared the shared devices that some class offers
 */
record GpuDevices(
        Gpu gpu,
        List<String> tokens,
        Counters counters,
        List<DeviceId> potential,
        List<DeviceId> listed,
        List<DeviceName> shared,
        Set<DeviceName> shown) {

    /** Which of a GPU's devices consume counters. */
    enum Counters {
        NONE,
        /** Nothing exclusive that overlaps a fixed partition is available, so that needs none. */
        EXCLUSIVE_BUT_FIXED,
        ALL;

        boolean guard(Gpu gpu, DeviceName device) {
            return this == ALL || (this != NONE && device.strategy() == null && !gpu.isFixed(device.hardware()));
        }
    }

    static List<GpuDevices> of(List<Gpu> gpus, Occupancy occupancy, Partitioning partitioning, Catalog catalog) {
        return gpus.stream()
                .map(gpu -> of(gpu, occupancy, partitioning, catalog))
                .toList();
    }

    private static GpuDevices of(Gpu gpu, Occupancy occupancy, Partitioning partitioning, Catalog catalog) {
        Features features = catalog.features();
        Counters counters = !partitioning.counted().contains(gpu.address())
                ? Counters.NONE
                : features.countersGuardShares() ? Counters.ALL : Counters.EXCLUSIVE_BUT_FIXED;
        Set<DeviceId> placements = Set.copyOf(catalog.placements(gpu));
        List<DeviceId> potential = gpu.potentialDevices(features).stream()
                .filter(device -> device.slot() == null || gpu.isFixed(device) || placements.contains(device))
                .toList();
        List<DeviceId> apart = partitioning.cut().getOrDefault(gpu.address(), List.of(DeviceId.whole(gpu.address())));
        List<DeviceId> listed = potential.stream()
                .filter(device -> counters != Counters.NONE || gpu.isFixed(device) || apart.contains(device))
                .toList();
        var all = new GpuDevices(gpu, catalog.tokens(gpu), counters, potential, listed, catalog.shares(gpu), Set.of());
        return partitioning.withdrawn().contains(gpu.address())
                ? all
                : new GpuDevices(
                        gpu, all.tokens, counters, potential, listed, all.shared, all.show(occupancy, features));
    }

    /** What the device takes of the GPU's counters. */
    Set<String> units(DeviceName device) {
        return counters.guard(gpu, device)
                ? gpu.capabilities().geometry().units(device.hardware().slot())
                : Set.of();
    }

    /** The most exclusive devices that it lists, however it is cut. */
    int mostListed() {
        if (counters != Counters.NONE) {
            return potential.size();
        }
        List<DeviceId> placements = potential.stream()
                .filter(device -> device.slot() != null && !gpu.isFixed(device))
                .toList();
        return potential.size() - placements.size() + gpu.withoutClaims().mostAtOnce(placements);
    }

    /**
     * The scheduler works out a counter's use from the allocated devices that it finds in the slices. So an allocated
     * exclusive device stays shown whatever becomes of its GPU; and where no counter guards hardware that is taken,
     * whatever overlaps it is hidden instead.
     */
    private Set<DeviceName> show(Occupancy occupancy, Features features) {
        GpuState state = gpu.withoutClaims();
        Set<DeviceId> available = Set.copyOf(gpu.availableDevices(features));
        List<DeviceName> offered = Stream.concat(
                        listed.stream().map(DeviceName::exclusive),
                        shared.stream()
                                .filter(name -> state.capacity(name).holds(Capacity.SMALLEST_SHARE.takenOf(name)) > 0))
                .filter(name -> available.contains(name.hardware()))
                .toList();

        List<DeviceName> taken = occupancy.on(gpu.address(), counters != Counters.ALL);
        Set<DeviceName> kept = new HashSet<>();
        List<DeviceName> unguarded = new ArrayList<>();
        for (DeviceName device : taken) {
            boolean guarded = counters.guard(gpu, device);
            boolean fixed = device.strategy() == null && !guarded && gpu.isFixed(device.hardware());
            // More shares may join a shared device, so it is not shown for its counters' sake alone.
            boolean showable = device.strategy() == null
                    ? listed.contains(device.hardware())
                    : guarded && offered.contains(device);
            // Two allocated devices that overlap would overdraw a counter, and that blocks the whole node.
            boolean keep = showable && (fixed || kept.stream().noneMatch(other -> state.excludes(device, other)));
            if (keep) {
                kept.add(device);
            }
            if (!keep || !(guarded || fixed)) {
                unguarded.add(device);
            }
        }
        // A first share hides what overlaps it. If the scheduler has just allocated one of those, that frees its
        // counters.
        boolean countersInDoubt = counters == Counters.EXCLUSIVE_BUT_FIXED && occupancy.hasOpeningGate(gpu.address());
        for (DeviceName device : offered) {
            boolean free = device.strategy() == null || counters == Counters.ALL
                    ? unguarded.stream().noneMatch(other -> state.overlap(device.hardware(), other.hardware()))
                    : taken.stream().noneMatch(other -> state.excludes(device, other));
            if (free && !(countersInDoubt && counters.guard(gpu, device))) {
                kept.add(device);
            }
        }
        return kept;
    }
}
