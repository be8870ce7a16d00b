package io.kerf.api.plugin;

import java.util.Locale;

/** Under which resource names partitions are offered. Users know it as the MIG strategy. */
public enum MigStrategy {
    /** They are not offered. */
    NONE,
    /** Under the name of whole GPUs, on a node whose GPUs are all cut to one profile. */
    SINGLE,
    /** Under a name for each profile. */
    MIXED;

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
