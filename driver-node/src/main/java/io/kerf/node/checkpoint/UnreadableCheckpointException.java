package io.kerf.node.checkpoint;

import java.io.IOException;
import java.nio.file.Path;

/** A checkpoint that is damaged, or in a format newer than this release. */
final class UnreadableCheckpointException extends IOException {
    private final boolean newer;

    UnreadableCheckpointException(Path file, String cause, boolean newer) {
        super("the record %s is unreadable: %s".formatted(file, cause));
        this.newer = newer;
    }

    boolean isNewer() {
        return newer;
    }
}
