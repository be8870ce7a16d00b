package io.kerf.e2e.bench;

import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.e2e.bench.Scheduling.Ticket;
import io.kerf.e2e.bench.Workload.Request;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.function.Predicate;

/**
 * Plays a workload to the scheduler in virtual time: each arrival and each end is seen through, with any reordering that
 * follows it, before the next begins. A request that does not fit at once is refused. Every verdict is checked.
 */
final class Replay {
    private final Scheduling scheduling;
    private final Published published;
    private final Site site;
    private final List<Place> offered;
    private final Queue<Running> running = new PriorityQueue<>(Comparator.comparingDouble(Running::end));

    /** Nodes, the pool whose classes reach their GPUs, and a scheduler profile. */
    record Site(Fleet fleet, String pool, String scheduler) {
        /** Each pod has CPUs and memory in proportion to its part of a GPU. */
        Ticket submit(Scheduling scheduling, Shape shape) {
            return scheduling.submit(
                    new Scheduling.Target(fleet.nodeSelector(), scheduler),
                    Map.of("cpu", Integer.toString(2 * shape.memorySlices), "memory", 24 * shape.memorySlices + "Gi"),
                    Map.of("deviceClassName", shape.deviceClass(pool)));
        }
    }

    /** @param idleNodes how many nodes held nothing, on average, when a request arrived */
    record Result(List<Request> requests, List<Request> refused, double idleNodes, long sliceUpdates) {
        /** In memory slices. */
        double percentOfDemandRefused() {
            return percentRefused(_ -> true);
        }

        double percentOfWholeCardsRefused() {
            return percentRefused(Shape.WHOLE::equals);
        }

        private double percentRefused(Predicate<Shape> counted) {
            return 100.0 * demand(refused, counted) / Math.max(1, demand(requests, counted));
        }

        private static int demand(List<Request> requests, Predicate<Shape> counted) {
            return requests.stream()
                    .map(Request::shape)
                    .filter(counted)
                    .mapToInt(shape -> shape.memorySlices)
                    .sum();
        }
    }

    private record Running(Ticket ticket, Place place, double end) {}

    Replay(Scheduling scheduling, Published published, Site site) {
        this.scheduling = scheduling;
        this.published = published;
        this.site = site;
        offered = published.places(site.fleet());
    }

    Result play(List<Request> requests) {
        long updatesBefore = published.updates(site.fleet());
        List<Request> refused = new ArrayList<>();
        double idleNodes = 0;
        for (Request request : requests) {
            endUntil(request.arrival());
            idleNodes += site.fleet().nodes().size()
                    - taken().stream()
                            .map(place -> place.card().pool())
                            .distinct()
                            .count();
            if (!admit(request)) {
                refused.add(request);
            }
        }
        long updates = published.updates(site.fleet()) - updatesBefore;
        endUntil(Double.POSITIVE_INFINITY);
        return new Result(requests, refused, idleNodes / requests.size(), updates);
    }

    private boolean admit(Request request) {
        Shape shape = servedBy(request.shape());
        List<Place> taken = taken();
        List<Place> free = offered.stream()
                .filter(place -> place.shape() == shape && taken.stream().noneMatch(place::overlaps))
                .toList();
        Ticket ticket = site.submit(scheduling, shape);
        Optional<Place> given = ticket.place();
        if (given.isEmpty()) {
            assertThat(free)
                    .as("the room that there was for a refused %s", shape)
                    .isEmpty();
            ticket.end();
            return false;
        }
        assertThat(given.get()).as("the device given beside %s", taken).isIn(free);
        running.add(new Running(ticket, given.get(), request.end()));
        return true;
    }

    /** The users of a layout that lacks a shape would ask for the next that has as much memory. */
    private Shape servedBy(Shape wanted) {
        return offered.stream()
                .map(Place::shape)
                .filter(shape -> shape.compareTo(wanted) >= 0 && shape.memorySlices == wanted.memorySlices)
                .min(Comparator.naturalOrder())
                .orElse(wanted);
    }

    private void endUntil(double now) {
        while (!running.isEmpty() && running.element().end() <= now) {
            running.remove().ticket().end();
            published.awaitOrder(site.fleet(), taken());
        }
    }

    private List<Place> taken() {
        return running.stream().map(Running::place).toList();
    }
}
