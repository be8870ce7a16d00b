package io.kerf.api.adapter;

import org.jspecify.annotations.Nullable;

/**
 * What the vendor's driver says of a GPU as a whole, now.
 *
 * @param fault why the GPU should not be used, if it should not
 * @param notReady why no container could compute on it although it is sound, as for want of a kernel module; it can
 *     still be passed through
 */
public record Diagnosis(
        Recovery recovery, @Nullable Fault fault, @Nullable Fault notReady) {
    public static final Diagnosis SILENT = new Diagnosis(Recovery.UNKNOWN, null);

    public Diagnosis(Recovery recovery, @Nullable Fault fault) {
        this(recovery, fault, null);
    }

    /** Whether the GPU needs a reset, a reboot or the like to get over a fault. */
    public enum Recovery {
        NEEDED,
        NOT_NEEDED,
        /** This driver never tells. A query that merely failed is an exception instead. */
        UNKNOWN
    }
}
