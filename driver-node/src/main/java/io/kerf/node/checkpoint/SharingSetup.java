package io.kerf.node.checkpoint;

import io.kerf.api.config.SharingConfig.Interval;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * How a shared device is set from its first share to its last. Every share's checkpoint has a copy, since any may be last.
 *
 * @param interval that of the first share which named one
 * @param found the adapter's settings as they were before
 */
public record SharingSetup(@Nullable Interval interval, Map<String, String> found) {
    public SharingSetup {
        found = Map.copyOf(found);
    }
}
