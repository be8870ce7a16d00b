package io.kerf.controller.capacity;

import io.kerf.api.device.DeviceName;
import io.kerf.controller.snapshot.AllocatedClaim;
import io.kerf.kube.resource.Claim;
import java.util.List;

/** What a claim has of one device. */
public record Taken(DeviceName device, Amounts amounts) {
    /** Admin access takes nothing, and a refused claim is about to give back what it has. */
    static List<Taken> by(Claim claim) {
        if (AllocatedClaim.of(claim).standing() == AllocatedClaim.Standing.REFUSED) {
            return List.of();
        }
        return claim.results().stream()
                .filter(result -> !Boolean.TRUE.equals(result.getAdminAccess()))
                .flatMap(result -> DeviceName.parse(result.getDevice())
                        .map(device -> new Taken(device, Amounts.of(result.getConsumedCapacity())))
                        .stream())
                .toList();
    }
}
