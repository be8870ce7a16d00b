package io.kerf.node.prepare;

import java.nio.file.FileSystemException;

/** Why a claim cannot be prepared or released now. The kubelet shows the message in an Event on the pod. */
public final class ClaimException extends Exception {
    public ClaimException(String message) {
        super(message);
    }

    public ClaimException(Exception cause) {
        // The message of a file system's exception is often a bare path; its type is the cause.
        super(cause instanceof FileSystemException ? cause.toString() : cause.getMessage(), cause);
    }
}
