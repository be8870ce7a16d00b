package io.kerf.controller.gpuclass;

import io.kerf.api.Names;
import io.kerf.api.device.DeviceId;
import io.kerf.api.device.DeviceName;
import io.kerf.api.device.MemoryCap;
import io.kerf.api.device.Slot;
import io.kerf.controller.scheduler.AllocatorCost.NodeDevices;
import io.kerf.controller.scheduler.Features;
import io.kerf.controller.snapshot.Gpu;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * What one node could give of an offer if it were idle.
 *
 * @param capacity how many devices of the offer it can give at once
 * @param candidates how many of its devices match the offer; more than the capacity where they overlap each other
 * @param ofShape how many of its devices have the offer's shape, on GPUs of the class or not
 * @param devices how many devices it publishes in all
 * @param sizes of those that match
 * @param driverCaps whether the driver caps the memory of any of its shares
 * @param mostMpsClients how many processes MPS serves on it
 */
public record NodeCapacity(
        int capacity,
        int candidates,
        int ofShape,
        int devices,
        Set<DeviceSize> sizes,
        boolean driverCaps,
        int mostMpsClients) {
    public long largestMiB() {
        return sizes.stream().mapToLong(DeviceSize::memoryMiB).max().orElse(0);
    }

    NodeDevices searched() {
        return new NodeDevices(capacity, candidates, ofShape, devices);
    }

    /** The largest usual node, of eight GPUs. */
    static NodeDevices typical(Shape shape, int count) {
        int perGpu = switch (shape) {
            case Shape.Whole _, Shape.Any _ -> 1;
            case Shape.OfProfile each -> Math.max(1, 7 / each.profile().computeSlices());
            case Shape.AtLeast _ -> 7;
            case Shape.Smallest each -> each.mig() ? 7 : 1;
        };
        int capacity = Math.max(count, 8 * perGpu);
        int candidates = shape.mayBePartition() && !(shape instanceof Shape.OfProfile || shape instanceof Shape.Any)
                ? 4 * capacity
                : capacity;
        return new NodeDevices(capacity, candidates, candidates, 8 * 26);
    }

    static NodeCapacity of(GpuResource offer, List<Gpu> node, int devices, Features features) {
        int capacity = 0;
        int candidates = 0;
        int ofShape = 0;
        Set<DeviceSize> sizes = new HashSet<>();
        boolean driverCaps = false;
        int mostMpsClients = 0;
        for (Gpu gpu : node) {
            List<DeviceId> matching = offer.on(gpu, features);
            ofShape += offer.alike(gpu, features).size();
            if (offer.selection().covers(gpu)) {
                candidates += matching.size();
                capacity += gpu.withoutClaims().mostAtOnce(matching);
                for (DeviceId device : matching) {
                    if (isChoice(offer, gpu, device)) {
                        sizes.add(new DeviceSize(gpu.memoryMiB(device), nodeLabel(gpu, device)));
                    }
                    driverCaps |= gpu.memoryCap(new DeviceName(device, offer.strategy())) == MemoryCap.DRIVER;
                    mostMpsClients = Math.max(mostMpsClients, gpu.capabilities().mpsClientsOf(device.slot()));
                }
            }
        }
        return new NodeCapacity(capacity, candidates, ofShape, devices, Set.copyOf(sizes), driverCaps, mostMpsClients);
    }

    /** Whether a request for the smallest device may get it: the GPU's mode allows it, and the whole GPU is no better. */
    private static boolean isChoice(GpuResource offer, Gpu gpu, DeviceId device) {
        if (!(offer.shape() instanceof Shape.Smallest smallest) || gpu.isFixed(device)) {
            return true;
        }
        return gpu.lockedMode()
                .map(migOn -> migOn == (device.slot() != null))
                .orElse(!smallest.whole() || !gpu.fillsGpu(device));
    }

    private static String nodeLabel(Gpu gpu, DeviceId device) {
        Slot slot = device.slot();
        return Names.deviceLabel(
                gpu.capabilities().productName(),
                slot != null && gpu.isFixed(device) ? slot.profile().token() : "");
    }
}
