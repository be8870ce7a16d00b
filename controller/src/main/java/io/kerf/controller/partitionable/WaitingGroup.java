package io.kerf.controller.partitionable;

import io.kerf.controller.pending.MigDemand;
import java.util.Map;

/**
 * Pods that the scheduler has turned away, and that are alike as far as Kerf can see.
 *
 * @param messages the scheduler's last message for each, by the pod's UID
 * @param room the nodes on which cutting may help, each with how many of the pods its GPUs would hold
 */
record WaitingGroup(Key key, Map<String, String> messages, Map<String, Long> room) {
    record Key(String namespace, int priority, MigDemand demand) {}

    long roomOn(String node) {
        return room.getOrDefault(node, 0L);
    }
}
