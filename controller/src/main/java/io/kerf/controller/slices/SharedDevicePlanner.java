package io.kerf.controller.slices;

import io.kerf.api.device.DeviceName;
import io.kerf.api.device.PciAddress;
import io.kerf.api.device.Slot;
import io.kerf.api.state.Capacity;
import io.kerf.api.state.GpuState;
import io.kerf.controller.gpuclass.Catalog;
import io.kerf.controller.snapshot.Gpu;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Gatherers;

/**
 * Decides which shared devices a node publishes, in which slice and in which order.
 *
 * <p>Devices of one shape and strategy stay in one slice, where the order is honoured and changes in a single write.
 */
final class SharedDevicePlanner {
    /** A slice without counters holds 128, of which 1.34 needs eight for placeholders. */
    private static final int MAX_DEVICES = 120;

    private SharedDevicePlanner() {}

    /** The content of one slice; the scope names every device that may ever be in it. */
    record Group(List<String> scope, List<SliceDevice> entries) {}

    private record Candidate(SliceDevice entry, boolean shown) {}

    static List<Group> of(List<Gpu> gpus, Occupancy occupancy, GpuOrder gpuOrder, Catalog catalog) {
        Map<String, List<Candidate>> byKind = gpus.stream()
                .flatMap(gpu -> candidates(gpu, occupancy, catalog).stream())
                .sorted(Comparator.comparing(Candidate::entry, ExclusiveDevicePlanner.SMALLEST_FIRST))
                .collect(Collectors.groupingBy(
                        each -> kind(each.entry().name()), LinkedHashMap::new, Collectors.toList()));
        List<List<Candidate>> slices = new ArrayList<>();
        for (List<Candidate> kind : byKind.values()) {
            kind.stream().gather(Gatherers.windowFixed(MAX_DEVICES)).forEachOrdered(run -> {
                if (slices.isEmpty() || slices.getLast().size() + run.size() > MAX_DEVICES) {
                    slices.add(new ArrayList<>());
                }
                slices.getLast().addAll(run);
            });
        }
        Comparator<SliceDevice> order = order(occupancy, gpuOrder);
        return slices.stream()
                .map(slice -> new Group(
                        slice.stream()
                                .map(each -> each.entry().name().toString())
                                .toList(),
                        slice.stream()
                                .filter(Candidate::shown)
                                .map(Candidate::entry)
                                .sorted(order)
                                .toList()))
                .toList();
    }

    private static List<Candidate> candidates(Gpu gpu, Occupancy occupancy, Catalog catalog) {
        List<DeviceName> shares = catalog.shares(gpu);
        if (shares.isEmpty()) {
            return List.of();
        }
        GpuState state = gpu.withoutClaims();
        List<DeviceName> taken = occupancy
                .all()
                .filter(device -> device.hardware().card().equals(gpu.address()))
                .toList();
        var available = Set.copyOf(gpu.availableDevices(catalog.features()));
        List<String> tokens = catalog.tokens(gpu);
        return shares.stream()
                .map(name -> new Candidate(
                        new SliceDevice(
                                gpu,
                                name,
                                tokens,
                                SliceDevice.Shared.behind(occupancy.gates().get(name))),
                        available.contains(name.hardware())
                                && state.capacity(name).holds(Capacity.SMALLEST_SHARE.takenOf(name)) > 0
                                && taken.stream().noneMatch(other -> state.excludes(name, other))))
                .toList();
    }

    /**
     * What is shared already fills up first, and then a GPU that is cut already. A fresh GPU is taken from the far
     * end of the GPU order, while exclusive claims start at the near one, so that the two seldom race for it.
     */
    private static Comparator<SliceDevice> order(Occupancy occupancy, GpuOrder gpuOrder) {
        Set<PciAddress> busy =
                occupancy.all().map(taken -> taken.hardware().card()).collect(Collectors.toSet());
        return Comparator.comparing((SliceDevice each) -> !occupancy.gates().containsKey(each.name()))
                .thenComparing(ExclusiveDevicePlanner.SMALLEST_FIRST)
                .thenComparing(each -> !each.gpu().isFixed(each.id()))
                .thenComparing(each -> !busy.contains(each.id().card()))
                .thenComparing(SliceDevice::gpu, gpuOrder.order().reversed())
                .thenComparing(ExclusiveDevicePlanner.FAR_SLOT_FIRST);
    }

    private static String kind(DeviceName name) {
        Slot slot = name.hardware().slot();
        return name.strategy() + " " + (slot == null ? "" : slot.profile());
    }
}
