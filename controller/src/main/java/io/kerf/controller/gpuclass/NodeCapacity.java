package io.kerf.controller.gpuclass;

import io.kerf.api.device.DeviceId;
import io.kerf.api.device.Geometry;
import io.kerf.controller.scheduler.Features;
import io.kerf.controller.snapshot.Gpu;
import java.util.ArrayList;
import java.util.Comparator;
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
                capacity += atOnce(matching, gpu.capabilities().geometry());
                for (DeviceId device : matching) {
                    largestMiB = Math.max(largestMiB, gpu.memoryMiB(device));
                    mostMpsClients = Math.max(mostMpsClients, gpu.capabilities().mpsClientsOf(device.slot()));
                }
            }
        }
        return new NodeCapacity(capacity, candidates, ofShape, devices, largestMiB, mostMpsClients);
    }

    // Placements nest like the halves of a ruler, so taking the narrowest first takes the most.
    private static int atOnce(List<DeviceId> devices, Geometry geometry) {
        List<DeviceId> taken = new ArrayList<>();
        devices.stream()
                .sorted(Comparator.comparingInt(
                        device -> geometry.units(device.slot()).size()))
                .forEachOrdered(device -> {
                    if (taken.stream().noneMatch(other -> geometry.overlap(device, other))) {
                        taken.add(device);
                    }
                });
        return taken.size();
    }
}
