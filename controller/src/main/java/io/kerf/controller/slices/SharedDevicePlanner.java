package io.kerf.controller.slices;

import io.kerf.api.device.DeviceName;
import io.kerf.api.device.PciAddress;
import io.kerf.api.device.Strategy;
import io.kerf.controller.sharegate.ShareGate;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Describes a node's shared devices, and decides their order. */
final class SharedDevicePlanner {
    private SharedDevicePlanner() {}

    /** Whether they are shown or not. */
    static List<SliceDevice> potential(List<GpuDevices> gpus, Occupancy occupancy) {
        return gpus.stream()
                .flatMap(each -> each.shared().stream().map(name -> entry(each, name, occupancy)))
                .toList();
    }

    static List<SliceDevice> of(List<GpuDevices> gpus, Occupancy occupancy, GpuOrder gpuOrder) {
        return gpus.stream()
                .flatMap(each ->
                        each.shared().stream().filter(each.shown()::contains).map(name -> entry(each, name, occupancy)))
                .sorted(order(occupancy, gpuOrder))
                .toList();
    }

    private static SliceDevice entry(GpuDevices gpu, DeviceName name, Occupancy occupancy) {
        ShareGate gate = occupancy.gates().get(name);
        Set<String> units = gpu.units(name);
        // Counters keep a device's shares from other devices, but not its tenants from each other.
        // Nor do they vouch for a first share that was allocated before they came.
        boolean needsGate = units.isEmpty()
                || name.strategy() == Strategy.MPS
                || (gate != null && gate.phase() == ShareGate.Phase.OPENING);
        var access = new SliceDevice.Shared(
                units,
                needsGate && (gate == null || gate.phase() != ShareGate.Phase.OPEN),
                gate == null ? null : gate.tenant());
        return new SliceDevice(gpu.gpu(), name, gpu.tokens(), access);
    }

    /**
     * What is shared already fills up first, and then a GPU that is cut already. A fresh GPU is taken from the far
     * end of the GPU order, while exclusive claims start at the near one, so that the two seldom race for it.
     */
    private static Comparator<SliceDevice> order(Occupancy occupancy, GpuOrder gpuOrder) {
        Set<PciAddress> busy =
                occupancy.all().map(taken -> taken.hardware().card()).collect(Collectors.toSet());
        return Comparator.comparingInt(
                        (SliceDevice each) -> rank(occupancy.gates().get(each.name())))
                .thenComparing(ExclusiveDevicePlanner.SMALLEST_FIRST)
                .thenComparing(each -> !each.gpu().isFixed(each.id()))
                .thenComparing(each -> !busy.contains(each.id().card()))
                .thenComparing(SliceDevice::gpu, gpuOrder.order().reversed())
                .thenComparing(ExclusiveDevicePlanner.FAR_SLOT_FIRST);
    }

    /** A share joins an open device without waiting, and a device whose gate is closing has no share left. */
    private static int rank(@Nullable ShareGate gate) {
        if (gate == null) {
            return 3;
        }
        return switch (gate.phase()) {
            case OPEN -> 0;
            case OPENING -> 1;
            case CLOSING -> 2;
        };
    }
}
