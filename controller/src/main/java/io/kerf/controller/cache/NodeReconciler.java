package io.kerf.controller.cache;

import io.kerf.controller.snapshot.NodeSnapshot;
import java.time.Duration;
import java.util.Optional;

/** Acts on one node at a time. {@link SnapshotCache#run} calls it for every node, and again whenever that changes. */
@FunctionalInterface
public interface NodeReconciler {
    /**
     * Never twice at once for one node, and again after a pause if it throws. A node whose last GPU has gone comes once
     * more, with an empty inventory.
     *
     * @return how soon it must be called again even if nothing changes
     */
    Optional<Duration> reconcile(NodeSnapshot node);

    /** How long the changes of a node are gathered for one call. */
    default Duration delay() {
        return Duration.ZERO;
    }
}
