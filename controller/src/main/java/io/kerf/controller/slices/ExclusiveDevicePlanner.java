package io.kerf.controller.slices;

import io.kerf.api.device.DeviceId;
import io.kerf.api.device.DeviceName;
import io.kerf.api.device.Geometry;
import io.kerf.api.device.Profile;
import io.kerf.api.device.ProfileName;
import io.kerf.api.device.Slot;
import io.kerf.api.state.GpuState;
import io.kerf.controller.gpuclass.Catalog;
import io.kerf.controller.scheduler.Features;
import io.kerf.controller.snapshot.Gpu;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/** Decides which exclusive devices a node publishes, and in which order. The scheduler takes the first that fits. */
final class ExclusiveDevicePlanner {
    /** So that "at least 10Gi" finds the smallest. */
    static final Comparator<SliceDevice> SMALLEST_FIRST = Comparator.comparingLong(
                    (SliceDevice each) -> each.gpu().memoryMiB(each.id()))
            .thenComparingInt(each -> shape(each)
                    .flatMap(each.gpu()::profile)
                    .map(Profile::multiprocessors)
                    .orElse(Integer.MAX_VALUE))
            .thenComparing(each -> shape(each).map(ProfileName::variant).orElse(ProfileName.Variant.PLAIN));

    /** The widest placements start at zero, so that end of a GPU is kept free longest. */
    static final Comparator<SliceDevice> FAR_SLOT_FIRST = Comparator.comparingInt(
            each -> -Optional.ofNullable(each.id().slot()).map(Slot::start).orElse(0));

    private ExclusiveDevicePlanner() {}

    static List<SliceDevice> of(List<Gpu> gpus, Occupancy occupancy, GpuOrder gpuOrder, Catalog catalog) {
        Features features = catalog.features();
        Set<DeviceId> shown = new HashSet<>();
        Map<DeviceId, Set<String>> units = new HashMap<>();
        List<SliceDevice> potential = new ArrayList<>();
        for (Gpu gpu : gpus) {
            Geometry geometry = gpu.capabilities().geometry();
            List<String> tokens = catalog.tokens(gpu);
            shown.addAll(shown(gpu, occupancy, features));
            for (DeviceId id : gpu.potentialDevices(features)) {
                units.put(id, isCounted(gpu, id, features) ? geometry.units(id.slot()) : Set.of());
                potential.add(new SliceDevice(
                        gpu, DeviceName.exclusive(id), tokens, new SliceDevice.Exclusive(Set.of(), 0, 0)));
            }
        }
        potential.sort(order(GpuOrder.NONE));

        // Ordinals go by address and count what is hidden too, so that neither moving nor hiding changes a device.
        Map<Optional<ProfileName>, List<SliceDevice>> byShape =
                potential.stream().collect(Collectors.groupingBy(ExclusiveDevicePlanner::shape));
        return potential.stream()
                .filter(each -> shown.contains(each.id()))
                .map(each -> {
                    List<SliceDevice> alike = byShape.getOrDefault(shape(each), List.of());
                    int ordinal = alike.stream().map(SliceDevice::id).toList().indexOf(each.id());
                    var access = new SliceDevice.Exclusive(
                            units.getOrDefault(each.id(), Set.of()), ordinal, alike.size() - 1 - ordinal);
                    return new SliceDevice(each.gpu(), each.name(), each.tokens(), access);
                })
                .sorted(order(gpuOrder))
                .toList();
    }

    /** Within a shape, a partition that exists beats one to be cut, and GPUs fill one by one. */
    private static Comparator<SliceDevice> order(GpuOrder gpuOrder) {
        return SMALLEST_FIRST
                .thenComparing(each -> !each.gpu().isFixed(each.id()))
                .thenComparing(SliceDevice::gpu, gpuOrder.order())
                .thenComparing(FAR_SLOT_FIRST);
    }

    /**
     * The scheduler works out a counter's use from the allocated devices that it finds in the slices. So an allocated
     * device stays published whatever becomes of its GPU; and where no counter guards hardware that is taken, whatever
     * overlaps it is hidden instead.
     */
    private static List<DeviceId> shown(Gpu gpu, Occupancy occupancy, Features features) {
        GpuState state = gpu.withoutClaims();
        List<DeviceId> potential = gpu.potentialDevices(features);
        List<DeviceId> kept = new ArrayList<>();
        List<DeviceId> unguarded = new ArrayList<>();
        occupancy.gates().keySet().forEach(share -> unguarded.add(share.hardware()));
        for (DeviceId device : occupancy.exclusive()) {
            if (!device.card().equals(gpu.address()) || kept.contains(device)) {
                continue;
            }
            // Two allocated devices that overlap would overdraw a counter, and that blocks every GPU in the slice.
            boolean publishable = potential.contains(device)
                    && (gpu.isFixed(device) || kept.stream().noneMatch(other -> state.overlap(device, other)));
            if (publishable) {
                kept.add(device);
            }
            if (!publishable || (!isCounted(gpu, device, features) && !gpu.isFixed(device))) {
                unguarded.add(device);
            }
        }
        gpu.availableDevices(features).stream()
                .filter(device -> unguarded.stream().noneMatch(other -> state.overlap(device, other)))
                .forEach(kept::add);
        return kept;
    }

    // Nothing that overlaps a fixed partition is available, so it needs no counter.
    private static boolean isCounted(Gpu gpu, DeviceId device, Features features) {
        return features.cutsOnDemand() && !gpu.capabilities().profiles().isEmpty() && !gpu.isFixed(device);
    }

    private static Optional<ProfileName> shape(SliceDevice entry) {
        return Optional.ofNullable(entry.id().slot()).map(Slot::profile);
    }
}
