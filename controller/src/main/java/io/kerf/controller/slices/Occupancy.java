package io.kerf.controller.slices;

import io.kerf.api.device.DeviceId;
import io.kerf.api.device.DeviceName;
import io.kerf.api.device.PciAddress;
import io.kerf.controller.sharegate.ShareGate;
import io.kerf.controller.snapshot.AllocatedClaim;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/**
 * How a node's hardware is taken.
 *
 * @param exclusive the devices that claims have to themselves, the oldest allocation first
 * @param justFreed the GPUs that nothing holds, but that do not count as idle yet
 */
record Occupancy(List<DeviceId> exclusive, Map<DeviceName, ShareGate> fences, Set<PciAddress> justFreed) {
    Occupancy(List<DeviceId> exclusive, Map<DeviceName, ShareGate> fences) {
        this(exclusive, fences, Set.of());
    }

    static Occupancy of(List<AllocatedClaim> tenants, Map<DeviceName, ShareGate> fences) {
        return new Occupancy(
                tenants.stream()
                        .flatMap(tenant -> tenant.uses().stream())
                        .map(AllocatedClaim.Use::device)
                        .filter(device -> device.strategy() == null)
                        .map(DeviceName::hardware)
                        .toList(),
                fences);
    }

    Occupancy withJustFreed(Set<PciAddress> cards) {
        return new Occupancy(exclusive, fences, cards);
    }

    Stream<DeviceName> all() {
        return Stream.concat(exclusive.stream().map(DeviceName::exclusive), fences.keySet().stream());
    }
}
