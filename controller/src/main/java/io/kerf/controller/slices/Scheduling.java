package io.kerf.controller.slices;

/**
 * What the rest of the cluster means for one node's slices.
 *
 * @param partitionable whether it is to have counters and every placement
 * @param podInFlight whether the scheduler may have allocated there for a pod that it has not bound, as it does while
 *     the pod waits for a volume. The claim shows that only at the end
 */
record Scheduling(boolean partitionable, boolean podInFlight) {
    static final Scheduling PARTITIONABLE = new Scheduling(true, false);
}
