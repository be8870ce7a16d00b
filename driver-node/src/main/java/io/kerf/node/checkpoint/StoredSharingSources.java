package io.kerf.node.checkpoint;

import static java.util.Objects.requireNonNull;

import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The JSON of the last sharing settings that were right. Other releases read these names, so none may change. */
public record StoredSharingSources(
        Map<String, String> labels,
        @Nullable String chart,
        String filesName,
        @Nullable Map<String, String> files,
        @Nullable String nodeGroupGpu) {
    public StoredSharingSources {
        requireNonNull(labels, "labels");
        requireNonNull(filesName, "filesName");
    }
}
