package io.kerf.controller.slices;

import io.kerf.controller.snapshot.NodeSnapshot;
import io.kerf.controller.snapshot.PartitionableNodes;
import java.util.HashSet;
import java.util.Set;

/**
 * What the rest of the cluster means for one node's slices.
 *
 * @param partitionable whether it is to have counters and every placement
 * @param podInFlight whether the scheduler may have allocated there for a pod that it has not bound, as it does while
 *     the pod waits for a volume. The claim shows that only at the end
 */
record Scheduling(boolean partitionable, boolean podInFlight) {
    static final Scheduling PARTITIONABLE = new Scheduling(true, false);

    /** {@code nominated} are the UIDs of the unbound pods for which the scheduler has chosen the node. */
    static Scheduling of(NodeSnapshot node, PartitionableNodes partitionable, Set<String> nominated) {
        Set<String> unseen = new HashSet<>(nominated);
        node.claims().forEach(claim -> claim.object().consumers().forEach(pod -> unseen.remove(pod.getUid())));
        return new Scheduling(partitionable.contains(node.name()), !unseen.isEmpty());
    }
}
