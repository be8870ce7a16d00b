package io.kerf.controller.eviction;

import io.kerf.api.device.PciAddress;
import io.kerf.controller.snapshot.AllocatedClaim;
import io.kerf.controller.snapshot.DeviceConflict;
import io.kerf.controller.snapshot.Gpu;
import io.kerf.controller.snapshot.NodeSnapshot;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/** Finds the claims that the node will go on refusing, however often the kubelet asks. */
final class StrandedClaims {
    private StrandedClaims() {}

    /** The conflict of each, by claim UID. A claim that the node has prepared is never among them. */
    static Map<String, DeviceConflict> find(NodeSnapshot node) {
        List<AllocatedClaim> unprepared =
                node.claims().stream().filter(claim -> !node.isPrepared(claim)).toList();
        if (unprepared.isEmpty()) {
            return Map.of();
        }
        // A holder whose claim is gone is about to be released, so only those that are still allocated count.
        NodeSnapshot prepared = node.without(unprepared);
        // A GPU that is not ready may be so in a moment, as after a reboot.
        Set<PciAddress> ready =
                node.gpus().stream().filter(Gpu::ready).map(Gpu::address).collect(Collectors.toSet());

        Map<String, DeviceConflict> stranded = new HashMap<>();
        for (AllocatedClaim claim : unprepared) {
            if (claim.binding() == AllocatedClaim.Binding.READY) {
                prepared.conflict(claim.usages().stream()
                                .filter(usage -> ready.contains(usage.hardware().card()))
                                .toList())
                        .ifPresent(conflict -> stranded.put(claim.uid(), conflict));
            }
        }
        return stranded;
    }
}
