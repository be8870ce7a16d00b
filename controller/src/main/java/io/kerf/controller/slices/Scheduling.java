package io.kerf.controller.slices;

import io.kerf.controller.sharegate.SchedulerActivity;

/**
 * What the rest of the cluster means for one node's slices.
 *
 * @param partitionable whether it is to have counters and every placement
 */
record Scheduling(boolean partitionable, SchedulerActivity activity) {
    static final Scheduling PARTITIONABLE = new Scheduling(true, false);

    Scheduling(boolean partitionable, boolean podInFlight) {
        this(partitionable, podInFlight ? SchedulerActivity.POD_IN_FLIGHT : SchedulerActivity.BUSY);
    }

    /** Whether the scheduler may have allocated devices there that no claim will show for a while. */
    boolean podInFlight() {
        return activity == SchedulerActivity.POD_IN_FLIGHT;
    }
}
