package io.kerf.controller.admission;

import io.kerf.controller.gpuclass.NodeCapacity;
import io.kerf.controller.gpuclass.Shape;
import io.kerf.controller.scheduler.Features;
import io.kerf.controller.scheduler.SchedulerQuirk;
import java.util.Comparator;
import java.util.List;
import java.util.Set;

/**
 * Estimates how long the scheduler can search one node for a request, in devices visited.
 *
 * <p>The search is depth first, and to learn that seven free GPUs are not eight it tries all 5,040 orders of them.
 * Meanwhile no other pod is scheduled. A million visits take about a third of a second.
 *
 * @param count how many devices or shares are asked for
 */
record Search(int count, NodeCapacity node, Form form) {
    /** Below this, no form is worth the trouble of a better one. */
    static final double TRIVIAL = 30_000;

    /** Above this, a pod is refused. It lets seven partitions through on a node of eight H100s without shares. */
    static final double LIMIT = 500_000;

    /** Above this, the scheduler gives up on a node only at its timeout of ten seconds. */
    static final double TIMEOUT = 30_000_000;

    /** The first visit of a device for each request evaluates the selectors, and takes as long as this many others. */
    private static final double FIRST_VISIT = 40;

    enum Form {
        /** Requests with counts. */
        COUNT,
        /** One request with a count from Kubernetes 1.36, which tries each set of devices once rather than each order. */
        UNORDERED_COUNT,
        /**
         * A request for each device. Sorted by ordinal, the i-th of n devices has at least i before it and n-1-i after
         * it, so each request may be held to that window without losing any solution.
         */
        WINDOWS,
        /** The same with one request and one window for every two devices: a longer walk, but half of the selectors. */
        PAIRS,
        /** Shares, the largest first. A device that has taken one is tried again for the next. */
        SHARES;

        /** How many devices share a window. */
        int stride() {
            return this == PAIRS ? 2 : 1;
        }

        static Form plain(boolean shared, int requests, Features features) {
            if (shared) {
                return SHARES;
            }
            return !features.has(SchedulerQuirk.TRIES_EVERY_ORDER) && requests == 1 ? UNORDERED_COUNT : COUNT;
        }
    }

    /** The search on the worst of these nodes; while there are none, on the largest usual one. */
    static Search worst(int count, Shape shape, Set<NodeCapacity> nodes, Form form) {
        return nodes.stream()
                .map(node -> new Search(count, node, form))
                .max(Comparator.comparingDouble(Search::toFail).thenComparingInt(each -> each.node.capacity()))
                .orElseGet(() -> new Search(count, eightCards(shape, count), form));
    }

    /** The visits for several searches in turn. When one fails, each before it goes on to its next solution. */
    static double visits(List<Search> searches) {
        double visits = 0;
        double repeats = 1;
        for (int i = 0; i < searches.size(); i++) {
            visits += repeats * searches.get(i).toFail();
            repeats *= i + 1 < searches.size() ? searches.get(i).solutions() : 1;
        }
        return visits;
    }

    /** Visits until it gives up, on a node that is one short. */
    double toFail() {
        int free = Math.min(count - 1, node.capacity());
        double steps = switch (form) {
            case UNORDERED_COUNT -> Math.pow(1 + alternatives(), free);
            case WINDOWS, PAIRS -> worstWalk(free);
            case COUNT, SHARES -> {
                double sum = 0;
                for (int placed = 0; placed < count; placed++) {
                    sum += ways(free, placed);
                }
                yield sum;
            }
        };
        return steps * node.devices();
    }

    /** For a form with windows, what its many selectors add to that. */
    double toFailWithSelectors() {
        return toFail() + Math.ceilDiv(count, form.stride()) * FIRST_VISIT * node.devices();
    }

    private double solutions() {
        return Math.max(
                1, form == Form.WINDOWS ? new Walk(0, node.ofShape()).run().solutions : ways(node.capacity(), count));
    }

    /** The orders in which so many can be placed on so many free devices. */
    private double ways(int free, int placed) {
        double ways = 1;
        for (int i = 0; i < placed; i++) {
            ways *= alternatives() * (form == Form.SHARES ? free : Math.max(0, free - i));
        }
        return ways;
    }

    /** Where a shape's devices overlap each other, each one that is free can be had in several ways. */
    private int alternatives() {
        return Math.ceilDiv(node.candidates(), node.capacity());
    }

    // Free devices have most orders when they are neighbours, and those past the last window's start are all alike.
    private double worstWalk(int free) {
        double worst = 0;
        for (int first = Math.min(node.ofShape() - free, count); first >= 0 && Double.isFinite(worst); first--) {
            worst = Math.max(worst, new Walk(first, first + free).run().steps);
        }
        return worst;
    }

    /** The search through windows, of which the ordinals from {@code first} to {@code end} are free. */
    private final class Walk {
        private final int first;
        private final int end;
        private final boolean[] taken = new boolean[node.ofShape()];
        private double steps;
        private double solutions;

        Walk(int first, int end) {
            this.first = first;
            this.end = end;
        }

        /** It stops at the limit, and then counts as endless. */
        Walk run() {
            place(0);
            if (isOverLimit()) {
                steps = Double.POSITIVE_INFINITY;
                solutions = Double.POSITIVE_INFINITY;
            }
            return this;
        }

        private void place(int request) {
            if (request == count) {
                solutions++;
                return;
            }
            steps++;
            int before = request - request % form.stride();
            int after = Math.max(0, count - before - form.stride());
            int to = Math.min(end, taken.length - after);
            for (int i = Math.max(first, before); i < to && !isOverLimit(); i++) {
                if (!taken[i]) {
                    taken[i] = true;
                    place(request + 1);
                    taken[i] = false;
                }
            }
        }

        private boolean isOverLimit() {
            return steps * node.devices() > LIMIT;
        }
    }

    private static NodeCapacity eightCards(Shape shape, int count) {
        int perCard = switch (shape) {
            case Shape.Whole _ -> 1;
            case Shape.OfProfile each -> Math.max(1, 7 / each.profile().computeSlices());
            case Shape.AtLeast _ -> 7;
        };
        int capacity = Math.max(count, 8 * perCard);
        int candidates = shape instanceof Shape.AtLeast ? 4 * capacity : capacity;
        return new NodeCapacity(capacity, candidates, candidates, 8 * 26, 0, 0);
    }
}
