package io.kerf.node.recovery;

import io.kerf.node.records.ClaimRecord;
import io.kerf.node.records.Entry;

/** The next thing to do about one claim. */
enum Remedy {
    NONE,
    /** Write the record's file or its copy again, from the other. */
    MEND_RECORD,
    /** Remove the files of a claim of which nothing is known. A damaged record is kept under another name. */
    FORGET,
    /** Make again whatever is missing of partitions, daemons and the spec. */
    PREPARE,
    RELEASE;

    /** Whether anyone still needs a claim that the kubelet has not released. */
    enum Demand {
        ALLOCATED,
        /** The API server has not answered, or has dropped the claim while a container may still run. */
        DOUBTFUL,
        ABANDONED
    }

    /** What the files alone call for. It needs neither the API server nor the GPUs. */
    static Remedy ofFiles(Entry entry, boolean hasSpec) {
        return switch (entry) {
            case Entry.Absent() -> FORGET;
            // While it has a spec, the damaged file keeps other claims off the devices named there.
            case Entry.Damaged() -> hasSpec ? NONE : FORGET;
            case Entry.Newer _ -> NONE;
            case Entry.Known known -> known.intact() ? NONE : MEND_RECORD;
        };
    }

    /** A claim is unsettled if its spec or hardware has changed, or has not been checked for a while. */
    static Remedy ofClaim(ClaimRecord record, Demand demand, boolean unsettled) {
        if (record.released()) {
            return RELEASE;
        }
        return switch (demand) {
            case ALLOCATED -> unsettled ? PREPARE : NONE;
            case DOUBTFUL -> NONE;
            case ABANDONED -> RELEASE;
        };
    }
}
