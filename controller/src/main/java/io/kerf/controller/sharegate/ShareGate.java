package io.kerf.controller.sharegate;

import io.kerf.api.state.Tenant;
import org.jspecify.annotations.Nullable;

/**
 * The state of a shared device for which all that overlaps it is kept out of the slices.
 *
 * @param tenant whom an MPS device serves; absent for any other, and while it has no share
 */
public record ShareGate(Phase phase, @Nullable Tenant tenant) {
    public static final ShareGate CLOSING = new ShareGate(Phase.CLOSING, null);

    /** Of a device that has shares of several tenants, as older releases allowed. No class has this name. */
    static final Tenant MIXED = new Tenant.Group("");

    public enum Phase {
        /** Its first shares wait on a binding condition, in case a claim that overlaps them is on its way. */
        OPENING,
        /** It is in use. Further shares of its tenant join without waiting. */
        OPEN,
        /** Its last share has ended and the binding condition is back, in case another is on its way. */
        CLOSING
    }
}
