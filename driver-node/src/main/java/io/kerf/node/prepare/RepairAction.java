package io.kerf.node.prepare;

import io.kerf.node.checkpoint.Checkpoint;
import io.kerf.node.checkpoint.CheckpointEntry;

/** The next thing to do about one claim. */
enum RepairAction {
    NONE,
    /** Write the checkpoint's file and its copy again. */
    STORE_AGAIN,
    /** Remove the files of a claim of which nothing is known. A damaged checkpoint is kept under another name. */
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
    static RepairAction ofFiles(CheckpointEntry entry, boolean stored, boolean hasSpec) {
        return switch (entry) {
            case CheckpointEntry.Absent() -> FORGET;
            // While it has a spec, the damaged file keeps other claims off the devices named there.
            case CheckpointEntry.Damaged() -> hasSpec ? NONE : FORGET;
            case CheckpointEntry.Newer _ -> NONE;
            case CheckpointEntry.Known _ -> stored ? NONE : STORE_AGAIN;
        };
    }

    /** A claim is unsettled if its spec or hardware has changed, or has not been checked for a while. */
    static RepairAction ofClaim(Checkpoint checkpoint, Demand demand, boolean unsettled) {
        if (checkpoint.released()) {
            return RELEASE;
        }
        return switch (demand) {
            case ALLOCATED -> unsettled ? PREPARE : NONE;
            case DOUBTFUL -> NONE;
            case ABANDONED -> RELEASE;
        };
    }
}
