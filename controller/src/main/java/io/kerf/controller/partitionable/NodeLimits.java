package io.kerf.controller.partitionable;

/**
 * How many nodes may be partitionable.
 *
 * @param standing while no pod waits
 * @param max at any time
 */
record NodeLimits(int standing, int max) {
    /** The scheduler's work for a pod is about the number of nodes times that of the partitionable ones. */
    private static final int NODE_PAIRS = 256;

    private static final int LEAST_STANDING = 2;
    private static final int SMALL_FLEET = 4;
    private static final int FOR_WAITING_PODS = 12;

    static NodeLimits forFleetOf(int cuttableNodes) {
        int standing = Math.max(LEAST_STANDING, NODE_PAIRS / Math.max(1, cuttableNodes));
        return new NodeLimits(standing, standing + FOR_WAITING_PODS);
    }

    /** Waiting pods then take the places of standing nodes. */
    static NodeLimits atMost(int nodes) {
        return new NodeLimits(nodes, nodes);
    }

    /** A maximum that is raised for gangs makes no more nodes stand than the scheduler can afford, until it covers the fleet. */
    static NodeLimits configured(int max, int cuttableNodes, boolean countersCostTheFleet) {
        return countersCostTheFleet && max < cuttableNodes
                ? new NodeLimits(Math.min(max, forFleetOf(cuttableNodes).standing()), max)
                : atMost(max);
    }

    /** How many nodes may be tried at once for a pod. The standing ones keep their places, if there are any others. */
    int widestSearch() {
        return max > standing ? max - standing : max;
    }

    /** Not in a large fleet of which no node uses counters yet: the first class that did would give them to all at once. */
    boolean allowAll(int nodesThatUseCounters, int nodesWithGpus) {
        return nodesThatUseCounters <= standing && (nodesThatUseCounters > 0 || nodesWithGpus <= SMALL_FLEET);
    }
}
