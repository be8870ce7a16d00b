package io.kerf.node.checkpoint;

import static java.util.Objects.requireNonNull;

import org.jspecify.annotations.Nullable;

/**
 * The JSON of a GPU that was too busy to switch its mode. Other releases read these names, so none may change.
 *
 * @param trialFrom whether the GPU was partitioned before a trial that may not have put it back
 */
public record StoredModeSwitch(String message, @Nullable Boolean trialFrom) {
    public StoredModeSwitch {
        requireNonNull(message, "message");
    }
}
