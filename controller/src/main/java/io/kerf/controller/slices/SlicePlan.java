package io.kerf.controller.slices;

import io.kerf.controller.gpuclass.Catalog;
import io.kerf.controller.sharegate.ShareAdmitter;
import io.kerf.controller.sharegate.ShareDecision;
import io.kerf.controller.sharegate.ShareGateClock;
import io.kerf.controller.snapshot.NodeSnapshot;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.Optional;
import java.util.stream.Stream;

/** What one node is to publish, and what its waiting shares are to be told once it has. */
record SlicePlan(SliceInputs inputs, ShareDecision shares, Clocks before, IdleClock idle) {
    /** All that is remembered of a node from one plan to the next. A new leader starts without. */
    record Clocks(ShareGateClock gates, IdleClock idle) {
        static final Clocks EMPTY = new Clocks(ShareGateClock.EMPTY, IdleClock.EMPTY);

        /** How long until time alone may change the plan, if it will. */
        Optional<Duration> untilNextChange(Instant planned) {
            return Stream.concat(gates.untilNextSettles(planned).stream(), idle.untilNextIdle(planned).stream())
                    .min(Comparator.naturalOrder());
        }
    }

    static SlicePlan of(NodeSnapshot node, Catalog catalog, Clocks clocks, Instant now) {
        ShareDecision shares = ShareAdmitter.decide(node, clocks.gates(), now);
        Occupancy occupancy = Occupancy.of(node, shares.gates());
        IdleClock idle = node.gpus().isEmpty() ? IdleClock.EMPTY : clocks.idle().after(occupancy, now);
        return new SlicePlan(
                new SliceInputs(node.gpus(), occupancy.withJustFreed(idle.justFreed()), catalog), shares, clocks, idle);
    }

    /** A gate counts from when it is in the slices, which may be long after it was planned. */
    Clocks publishedAt(Instant time) {
        return new Clocks(before.gates().after(shares.gates(), time), idle);
    }
}
