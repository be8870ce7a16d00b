package io.kerf.api.adapter;

import org.jspecify.annotations.Nullable;

/** A failed call to an adapter. The message names the operation, the GPU and the cause, and is shown to users. */
public final class AdapterException extends Exception {
    public enum Reason {
        /** The vendor's driver or library is missing, not loaded, or does not have this GPU. */
        DRIVER_UNAVAILABLE,
        /** The GPU no longer answers, or will not until it is reset. */
        CARD_LOST,
        /** Something holds the GPU or partition. The call may succeed later. */
        BUSY,
        /** This GPU, driver or machine will never do it. */
        UNSUPPORTED,
        FAILED
    }

    private final Reason reason;

    public AdapterException(Reason reason, String message) {
        this(reason, message, null);
    }

    public AdapterException(Reason reason, String message, @Nullable Throwable cause) {
        super(message, cause);
        this.reason = reason;
    }

    public Reason reason() {
        return reason;
    }
}
