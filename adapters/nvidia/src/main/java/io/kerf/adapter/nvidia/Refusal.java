package io.kerf.adapter.nvidia;

import io.kerf.api.adapter.AdapterException.Reason;
import io.kerf.nvml.ReturnCode;

/** Why a change cannot be made. The message is only the cause: the adapter adds the operation and the GPU. */
final class Refusal extends Exception {
    private final Reason reason;

    Refusal(Reason reason, String cause) {
        super(cause);
        this.reason = reason;
    }

    Reason reason() {
        return reason;
    }

    static Reason reasonFor(ReturnCode code) {
        return switch (code) {
            case UNINITIALIZED,
                    DRIVER_NOT_LOADED,
                    LIBRARY_NOT_FOUND,
                    LIB_RM_VERSION_MISMATCH,
                    GPU_NOT_FOUND,
                    NOT_READY -> Reason.DRIVER_UNAVAILABLE;
            case GPU_IS_LOST, RESET_REQUIRED, TIMEOUT -> Reason.CARD_LOST;
            case IN_USE, INSUFFICIENT_RESOURCES -> Reason.BUSY;
            case NOT_SUPPORTED, FUNCTION_NOT_FOUND -> Reason.UNSUPPORTED;
            default -> Reason.FAILED;
        };
    }
}
