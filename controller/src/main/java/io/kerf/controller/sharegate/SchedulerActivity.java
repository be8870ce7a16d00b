package io.kerf.controller.sharegate;

/** What is known of the allocations that the scheduler has made on a node and not written yet. */
public enum SchedulerActivity {
    /** It has none, since it has no pod to make one for. */
    QUIET,
    /** It may have some, which it writes at once. */
    BUSY,
    /** It may keep one to itself while the pod waits for a volume. */
    POD_IN_FLIGHT
}
