package io.kerf.controller.slices;

/**
 * What the rest of the cluster means for one node's slices.
 *
 * @param partitionable whether it is to have counters and every placement
 * @param podInFlight whether the scheduler may have allocated devices there that no claim shows yet
 */
record Scheduling(boolean partitionable, boolean podInFlight) {
    static final Scheduling PARTITIONABLE = new Scheduling(true, false);
}
