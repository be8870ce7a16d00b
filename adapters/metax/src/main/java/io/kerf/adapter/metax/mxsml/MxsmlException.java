package io.kerf.adapter.metax.mxsml;

import java.util.Arrays;
import java.util.List;

/** A call that failed, or a library that does not load. */
public final class MxsmlException extends Exception {
    /** The return codes that Kerf tells apart, or that its calls are documented to give. */
    public enum Code {
        FAILURE(1),
        NO_DEVICE(2),
        OPERATION_NOT_SUPPORT(3),
        SYSFS_ERROR(4),
        SYSFS_WRITE_ERROR(5),
        INVALID_DEVICE_ID(6),
        PERMISSION_DENIED(8),
        INVALID_INPUT(9),
        INSUFFICIENT_SIZE(10),
        FLR_NOT_READY(20),
        BUSY_DEVICE(23),
        LOAD_DLL_FAILURE(26),
        OTHER(-1);

        private final int value;

        Code(int value) {
            this.value = value;
        }
    }

    private final Code code;

    MxsmlException(Code code, String message) {
        super(message);
        this.code = code;
    }

    static MxsmlException returned(String function, int value) {
        Code code = Arrays.stream(Code.values())
                .filter(known -> known.value == value)
                .findFirst()
                .orElse(Code.OTHER);
        return new MxsmlException(code, "%s returned %d (%s)".formatted(function, value, code));
    }

    public Code code() {
        return code;
    }

    public boolean is(Code... codes) {
        return List.of(codes).contains(code);
    }

    /** Passes the failure on, unless it only says that this GPU or library has no such feature. */
    public void rethrowUnlessUnsupported() throws MxsmlException {
        if (code != Code.OPERATION_NOT_SUPPORT) {
            throw this;
        }
    }
}
