package io.kerf.controller.admission;

import static java.util.Objects.requireNonNullElse;

import io.kerf.controller.admission.Search.Form;
import io.kerf.controller.gpuclass.GpuResource;
import io.kerf.controller.gpuclass.Shape;
import io.kerf.controller.scheduler.Features;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/** How a pod's demands reach the scheduler. */
sealed interface Route {
    /** The limits stay in the pod, where quotas and queues see them, and the scheduler writes the claim. */
    record Native() implements Route {}

    /** The limits are swapped for these claims, in this order. */
    record Rewritten(List<Leg> legs) implements Route {}

    record Leg(Demand demand, Form form) {
        Search search(int count) {
            return Search.worst(count, demand.offer().shape(), demand.supplies(), form);
        }
    }

    /** With {@code needsLimits}, a search that a template would shorten is let through if it is still bearable. */
    static Route choose(
            List<Demand> demands, Features features, Predicate<GpuResource> isPublished, boolean needsLimits)
            throws Refusal {
        // What is hardest to place goes first: when a request fails, all before it are tried again in every way.
        List<Leg> legs = demands.stream()
                .sorted(Comparator.comparingLong(
                                (Demand demand) -> -demand.offer().shape().rank())
                        .thenComparing(demand -> demand.offer().name())
                        .thenComparingInt(demand -> -requireNonNullElse(demand.percent(), 100)))
                .map(demand -> new Leg(
                        demand,
                        Form.plain(demand.percent() != null, demand.asks().size(), features)))
                .toList();
        boolean trivial = visits(legs) <= Search.TRIVIAL;
        // The scheduler's own claim would give an init container devices of its own, and orders requests as it likes.
        // And if it meets a resource name before its DeviceClass, it does not look at the pod again for minutes.
        if ((trivial || (needsLimits && visits(legs) <= Search.LIMIT))
                && demands.size() == 1
                && demands.getFirst().offer().isNative(features)
                && !demands.getFirst().reusesDevices()
                && isPublished.test(demands.getFirst().offer())) {
            return new Native();
        }
        List<Leg> best = trivial ? legs : legs.stream().map(Route::cheapest).toList();
        if (visits(best) > Search.LIMIT) {
            throw tooSlow(best);
        }
        return new Rewritten(best.size() == 1 ? List.of(inPairsIfQuicker(best.getFirst())) : best);
    }

    // Only for a pod's one claim: each pair has two orders, and any claim after it would be tried again for both.
    private static Leg inPairsIfQuicker(Leg leg) {
        if (leg.form() != Form.WINDOWS || leg.demand().pieces().size() > 1) {
            return leg;
        }
        int count = leg.demand().count();
        var pairs = new Leg(leg.demand(), Form.PAIRS);
        return pairs.search(count).toFailWithSelectors() < leg.search(count).toFailWithSelectors() ? pairs : leg;
    }

    private static Leg cheapest(Leg plain) {
        Demand demand = plain.demand();
        int count = demand.count();
        // Ordinals count the exclusive devices of one profile, and say nothing of a shape whose devices overlap.
        boolean hasOrdinals = plain.form() != Form.SHARES
                && !(demand.offer().shape() instanceof Shape.AtLeast)
                && demand.supplies().stream().allMatch(node -> node.candidates() == node.capacity());
        var windows = new Leg(demand, Form.WINDOWS);
        return hasOrdinals
                        && count > 1
                        && windows.search(count).toFail() <= plain.search(count).toFail()
                ? windows
                : plain;
    }

    // The shares of one offer are one search, whatever their sizes.
    private static double visits(List<Leg> legs) {
        return Search.visits(legs.stream()
                .collect(Collectors.groupingBy(leg -> leg.demand().offer(), LinkedHashMap::new, Collectors.toList()))
                .values()
                .stream()
                .map(alike -> alike.getFirst()
                        .search(alike.stream()
                                .mapToInt(leg -> leg.demand().count())
                                .sum()))
                .toList());
    }

    private static Refusal tooSlow(List<Leg> legs) {
        String asked = legs.stream().map(leg -> leg.demand().toString()).collect(Collectors.joining(" and "));
        String advice = "ask for fewer devices, or for one kind in each pod";
        if (legs.size() == 1) {
            int most = 1;
            while (most + 1 < legs.getFirst().demand().count()
                    && legs.getFirst().search(most + 1).toFail() <= Search.LIMIT) {
                most++;
            }
            advice = "ask for at most %d in one pod, or for a larger device".formatted(most);
        }
        return new Refusal(("the pod asks for %s; on a node that is just short of that, the scheduler would try so many"
                        + " combinations that every other pod would wait; %s")
                .formatted(asked, advice));
    }
}
