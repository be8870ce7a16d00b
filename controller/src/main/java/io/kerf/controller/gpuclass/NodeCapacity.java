package io.kerf.controller.gpuclass;

import io.kerf.api.device.DeviceId;
import io.kerf.controller.scheduler.AllocatorCost.NodeDevices;
import io.kerf.controller.scheduler.Features;
import io.kerf.controller.snapshot.Gpu;
import java.util.List;

/**
 * What one node could give of an offer if it were idle.
 *
 * @param capacity how many devices of the offer it can give at once
 * @param candidates how many of its devices match the offer; more than the capacity where they overlap each other
 * @param ofShape how many of its devices have the offer's shape, on GPUs of the class or not
 * @param devices how many devices it publishes in all
 * @param largestMiB the memory of the largest that matches
 * @param mostMpsClients how many processes MPS serves on it
 */
public record NodeCapacity(
        int capacity, int candidates, int ofShape, int devices, long largestMiB, int mostMpsClients) {
    NodeDevices searched() {
        return new NodeDevices(capacity, candidates, ofShape, devices);
    }

    /** The largest usual node, of eight GPUs. */
    static NodeDevices typical(Shape shape, int count) {
        int perGpu = switch (shape) {
            case Shape.Whole _ -> 1;
            case Shape.OfProfile each -> Math.max(1, 7 / each.profile().computeSlices());
            case Shape.AtLeast _ -> 7;
        };
        int capacity = Math.max(count, 8 * perGpu);
        int candidates = shape instanceof Shape.AtLeast ? 4 * capacity : capacity;
        return new NodeDevices(capacity, candidates, candidates, 8 * 26);
    }

    static NodeCapacity of(GpuResource offer, List<Gpu> node, int devices, Features features) {
        int capacity = 0;
        int candidates = 0;
        int ofShape = 0;
        long largestMiB = 0;
        int mostMpsClients = 0;
        for (Gpu gpu : node) {
            List<DeviceId> matching = offer.on(gpu, features);
            ofShape += offer.alike(gpu, features).size();
            if (offer.selection().covers(gpu)) {
                candidates += matching.size();
                capacity += gpu.withoutClaims().mostAtOnce(matching);
                for (DeviceId device : matching) {
                    largestMiB = Math.max(largestMiB, gpu.memoryMiB(device));
                    mostMpsClients = Math.max(mostMpsClients, gpu.capabilities().mpsClientsOf(device.slot()));
                }
            }
        }
        return new NodeCapacity(capacity, candidates, ofShape, devices, largestMiB, mostMpsClients);
    }
}
