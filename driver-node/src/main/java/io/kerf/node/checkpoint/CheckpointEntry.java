package io.kerf.node.checkpoint;

/** What the disk has for one claim's UID. */
public sealed interface CheckpointEntry {
    record Absent() implements CheckpointEntry {}

    /** It is intact unless either its file or the copy is missing or damaged. */
    record Known(Checkpoint checkpoint, boolean intact) implements CheckpointEntry {}

    /** The file is damaged, and has no copy. */
    record Damaged() implements CheckpointEntry {}

    /** A later release wrote the file, and only such a release may change it. */
    record Newer(String reason) implements CheckpointEntry {}
}
