package io.kerf.controller.capacity;

import io.kerf.controller.snapshot.UnavailableReason;

/** A way to look at the stock. Each is more hopeful than the last, and the first in which a pod fits says why it waits. */
public enum Scenario {
    NOW,
    /** Every claim has ended. */
    IDLE,
    /** Every GPU is in service too, and can be cut at will. */
    MENDED,
    /** Every feature gate is on too. */
    IDEAL;

    public Amounts room(DeviceAvailability item) {
        return switch (this) {
            case NOW -> item.hindrance() == null ? item.left() : Amounts.NONE;
            case IDLE -> item.hindrance() == null ? item.full() : Amounts.NONE;
            case MENDED -> item.hindrance() != UnavailableReason.GATE ? item.full() : Amounts.NONE;
            case IDEAL -> item.full();
        };
    }
}
