package io.kerf.controller.cluster;

import io.kerf.api.device.DeviceName;
import java.util.List;

/**
 * A claim, as far as it takes hardware on one node. Admin access takes none.
 */
public record AllocatedClaim(String uid, List<Use> uses, Standing standing) {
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
