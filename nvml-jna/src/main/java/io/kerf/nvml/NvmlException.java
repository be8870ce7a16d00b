package io.kerf.nvml;

import java.util.List;

/** A call that NVML refused or could not make. */
public final class NvmlException extends Exception {
    private final String call;
    private final ReturnCode code;

    NvmlException(String call, int value) {
        // No stack trace: many are ordinary answers, such as "no event", and the name of the call says where it was.
        super(describe(call, value), null, true, false);
        this.call = call;
        this.code = ReturnCode.of(value);
    }

    /** A library that could not be found or loaded. */
    NvmlException(String message, Throwable cause) {
        super(message, cause);
        this.call = "dlopen";
        this.code = ReturnCode.LIBRARY_NOT_FOUND;
    }

    private static String describe(String call, int value) {
        ReturnCode code = ReturnCode.of(value);
        return code.meaning() + " (" + call + " returned " + code + ", code " + value + ")";
    }

    /** The C function, such as {@code nvmlDeviceGetUUID}. */
    public String call() {
        return call;
    }

    public ReturnCode code() {
        return code;
    }

    public boolean is(ReturnCode... codes) {
        return List.of(codes).contains(code);
    }

    /** Throws this again, unless its code is an answer that the caller expects. */
    void rethrowUnless(ReturnCode... expected) throws NvmlException {
        if (!is(expected)) {
            throw this;
        }
    }
}
