package io.kerf.controller.snapshot;

import io.kerf.api.device.DeviceName;
import io.kerf.kube.resource.Claim;
import java.util.List;

/**
 * A claim, as far as it takes hardware on one node. Admin access takes none.
 */
public record AllocatedClaim(String uid, List<Use> uses, Standing standing) {
    public static AllocatedClaim of(Claim claim) {
        List<Use> uses = claim.usages().stream()
                .map(usage -> new Use(usage.device(), (int) usage.capacity().percent()))
                .toList();
        boolean firm = claim.waitingResults().isEmpty() || claim.hasCondition(Claim.SHARE_GRANTED);
        Standing standing =
                claim.hasCondition(Claim.SHARE_REFUSED) ? Standing.REFUSED : firm ? Standing.FIRM : Standing.WAITING;
        return new AllocatedClaim(claim.getMetadata().getUid(), uses, standing);
    }

    /** One allocated device. An exclusive one counts as 100 percent. */
    public record Use(DeviceName device, int percent) {}

    public enum Standing {
        /** Nothing keeps its pod from being bound. */
        FIRM,
        /** Its pod is not bound until the controller grants its shares. */
        WAITING,
        /** The controller has refused its shares, and the scheduler is about to take its allocation back. */
        REFUSED
    }
}
