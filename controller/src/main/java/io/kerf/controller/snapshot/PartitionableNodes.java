package io.kerf.controller.snapshot;

import java.util.Set;

/** The nodes that are to be published with counters and every placement, so that the scheduler can cut their GPUs. */
public record PartitionableNodes(boolean all, Set<String> names) {
    public static final PartitionableNodes ALL = new PartitionableNodes(true, Set.of());

    public static PartitionableNodes of(Set<String> names) {
        return new PartitionableNodes(false, Set.copyOf(names));
    }

    public boolean contains(String node) {
        return all || names.contains(node);
    }
}
