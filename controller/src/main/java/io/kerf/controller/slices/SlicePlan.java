package io.kerf.controller.slices;

import io.fabric8.kubernetes.api.model.resource.v1.ResourceSlice;
import io.kerf.controller.gpuclass.Catalog;
import io.kerf.controller.sharegate.ShareAdmitter;
import io.kerf.controller.sharegate.ShareDecision;
import io.kerf.controller.sharegate.ShareGateClock;
import io.kerf.controller.snapshot.NodeSnapshot;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** What one node is to publish, and what its waiting shares are to be told once it has. */
record SlicePlan(SliceInputs inputs, ShareDecision shares, Clocks before, IdleClock idle) {
    /** All that is remembered of a node from one plan to the next. A new leader has only the slices. */
    record Clocks(ShareGateClock gates, IdleClock idle, PartitioningClock partitioning, WithholdingClock holds) {
        static final Clocks EMPTY =
                new Clocks(ShareGateClock.EMPTY, IdleClock.EMPTY, PartitioningClock.EMPTY, WithholdingClock.EMPTY);

        /** How long until time alone may change the plan, if it will. */
        Optional<Duration> untilNextChange(Instant planned) {
            return Stream.of(
                            gates.untilNextSettles(planned),
                            idle.untilNextIdle(planned),
                            partitioning.untilNextSettles(planned),
                            holds.untilNextChange())
                    .flatMap(Optional::stream)
                    .min(Comparator.naturalOrder());
        }
    }

    static SlicePlan of(
            NodeSnapshot node,
            Catalog catalog,
            Scheduling scheduling,
            List<ResourceSlice> stored,
            Clocks remembered,
            Instant now) {
        Clocks clocks = remembered.equals(Clocks.EMPTY)
                ? new Clocks(
                        OpenGates.of(stored).closingFrom(now),
                        IdleClock.EMPTY,
                        PartitioningClock.EMPTY,
                        WithholdingClock.EMPTY)
                : remembered;
        ShareDecision shares = ShareAdmitter.decide(node, clocks.gates(), scheduling.activity(), now);
        Occupancy taken = Occupancy.of(node, shares.gates());
        IdleClock idle = node.gpus().isEmpty() ? IdleClock.EMPTY : clocks.idle().after(taken, now);
        Occupancy occupancy =
                taken.withJustFreed(idle.justFreed()).with(clocks.holds().next(node, taken));
        Partitioning partitioning =
                clocks.partitioning().next(node.gpus(), occupancy, catalog, scheduling, stored, now);
        return new SlicePlan(new SliceInputs(node.gpus(), occupancy, partitioning, catalog), shares, clocks, idle);
    }

    /** A gate or a withdrawal counts from when it is in the slices, which may be long after it was planned. */
    Clocks publishedAt(Instant time) {
        return new Clocks(
                before.gates().after(shares.gates(), time),
                idle,
                inputs.gpus().isEmpty()
                        ? PartitioningClock.EMPTY
                        : before.partitioning().after(inputs.partitioning(), time),
                before.holds().after(inputs.occupancy().withholding(), time));
    }
}
