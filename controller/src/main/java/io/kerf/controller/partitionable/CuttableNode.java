package io.kerf.controller.partitionable;

import io.kerf.api.device.DeviceId;
import io.kerf.api.device.DeviceName;
import io.kerf.controller.capacity.DeviceAvailability;
import io.kerf.controller.capacity.GpuAvailability;
import io.kerf.controller.capacity.NodeAvailability;
import io.kerf.controller.gpuclass.Catalog;
import io.kerf.controller.gpuclass.Count;
import io.kerf.controller.gpuclass.GpuResource;
import io.kerf.controller.pending.MigDemand;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * A node with a GPU that has a use for counters. If that is only to guard shares, the node never has room.
 *
 * @param kinds what could be cut now: each profile of each model of GPU, and each resource. None if it takes no pods
 * @param free how much of those GPUs is free, in GPUs
 * @param freeInCutGpus how much of that is on GPUs that are partly in use
 */
record CuttableNode(String name, Set<String> kinds, double free, double freeInCutGpus) {
    /** Cut GPUs are filled first, and then nodes that are in use, so that GPUs and nodes stay whole for large pods. */
    static final Comparator<CuttableNode> PACKING_ORDER = Comparator.comparing((CuttableNode node) -> !node.hasRoom())
            .thenComparingDouble(node -> -node.freeInCutGpus)
            .thenComparingDouble(CuttableNode::free)
            .thenComparing(CuttableNode::name);

    static Optional<CuttableNode> of(NodeAvailability node, Catalog catalog) {
        boolean usesCounters = false;
        Set<String> kinds = new HashSet<>();
        double free = 0;
        double freeInCutGpus = 0;
        for (GpuAvailability gpu : node.gpus()) {
            Set<DeviceId> placements = Set.copyOf(catalog.placements(gpu.gpu()));
            usesCounters |= catalog.usesCounters(gpu.gpu());
            List<String> profiles = node.takesPods() ? freeProfiles(gpu, placements) : List.of();
            if (!profiles.isEmpty()) {
                kinds.addAll(profiles);
                free += gpu.freePart();
                freeInCutGpus += gpu.freePart() < 1 ? gpu.freePart() : 0;
            }
        }
        if (!kinds.isEmpty()) {
            catalog.offers().stream()
                    .filter(offer -> offer.shape().isPartition())
                    .map(GpuResource::name)
                    .filter(name -> node.counts().getOrDefault(name, Count.NONE).free() > 0)
                    .forEach(kinds::add);
        }
        return usesCounters
                ? Optional.of(new CuttableNode(node.node(), Set.copyOf(kinds), free, freeInCutGpus))
                : Optional.empty();
    }

    private static List<String> freeProfiles(GpuAvailability gpu, Set<DeviceId> placements) {
        return gpu.devices().stream()
                .filter(MigDemand::canBeCut)
                .map(DeviceAvailability::name)
                // A shared device is there only if a class offers it.
                .filter(name -> name.strategy() != null || placements.contains(name.hardware()))
                .map(DeviceName::hardware)
                .flatMap(device -> Optional.ofNullable(device.slot()).stream())
                .map(slot -> slot.profile())
                .distinct()
                // A large fleet has the same few kinds on every node.
                .map(profile -> (gpu.gpu().capabilities().productName() + "/" + profile).intern())
                .toList();
    }

    boolean hasRoom() {
        return !kinds.isEmpty();
    }
}
