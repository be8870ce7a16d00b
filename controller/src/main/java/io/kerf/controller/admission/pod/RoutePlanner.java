package io.kerf.controller.admission.pod;

import io.kerf.controller.gpuclass.GpuResource;
import io.kerf.controller.gpuclass.Shape;
import io.kerf.controller.scheduler.AllocatorCost;
import io.kerf.controller.scheduler.AllocatorCost.Form;
import io.kerf.controller.scheduler.Features;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/**
 * The third stage: leaves a limit to the scheduler where that works, and otherwise plans the claims that it finds soonest.
 * A search is measured in visits, the devices that it looks at. A window holds a request to a range of ordinals.
 */
final class RoutePlanner {
    // What is hardest to place goes first: when a request fails, all before it are tried again in every way.
    private static final Comparator<GpuRequest> HARDEST_FIRST = Comparator.comparingLong(
                    (GpuRequest request) -> -Math.max(request.resource().shape().rank(), request.memoryMiB()))
            .thenComparing(request -> request.resource().name())
            .thenComparingInt(request -> -request.percent())
            .thenComparingLong(request -> -request.memoryMiB());

    private RoutePlanner() {}

    /**
     * Plans for requests that have been validated.
     *
     * @param hasDeviceClass whether the scheduler knows a resource's name
     * @param needsLimits lets a search through that a template would shorten, if it is still bearable
     */
    static Route choose(
            List<GpuRequest> requests, Features features, Predicate<GpuResource> hasDeviceClass, boolean needsLimits) {
        List<ClaimPlan> plain = requests.stream()
                .sorted(HARDEST_FIRST)
                .map(request -> new ClaimPlan(
                        request,
                        Form.plain(
                                request.resource().share() != null,
                                request.pieces().size(),
                                features)))
                .toList();
        double visits = visits(plain);
        // The scheduler's own claim orders the requests for several resources as it likes.
        if (visits <= (needsLimits ? AllocatorCost.LIMIT : AllocatorCost.TRIVIAL)
                && requests.size() == 1
                && requests.getFirst().resource().canStayALimit(features)
                && requests.getFirst().filter().equals(GpuFilter.NONE)
                && requests.getFirst().isExactByLimits(features)
                && hasDeviceClass.test(requests.getFirst().resource())) {
            return new Route.ByLimit(requests.getFirst());
        }
        List<ClaimPlan> best = visits <= AllocatorCost.TRIVIAL
                ? plain
                : plain.stream().map(RoutePlanner::cheapest).toList();
        if (visits(best) > AllocatorCost.LIMIT) {
            return tooSlow(best);
        }
        return new Route.ByTemplates(best.size() == 1 ? List.of(inPairsIfQuicker(best.getFirst())) : best);
    }

    // Only for a pod's one claim: each pair has two orders, and any claim after it would be tried again for both.
    private static ClaimPlan inPairsIfQuicker(ClaimPlan plan) {
        if (plan.form() != Form.WINDOWS || plan.request().pieces().size() > 1) {
            return plan;
        }
        int count = plan.request().count();
        var pairs = new ClaimPlan(plan.request(), Form.PAIRS);
        return pairs.cost(count).toFailWithSelectors() < plan.cost(count).toFailWithSelectors() ? pairs : plan;
    }

    private static ClaimPlan cheapest(ClaimPlan plain) {
        GpuRequest request = plain.request();
        int count = request.count();
        // Ordinals count the exclusive devices of one profile, and say nothing of a shape whose devices overlap.
        boolean hasOrdinals = plain.form() != Form.SHARES
                && (request.resource().shape() instanceof Shape.Whole
                        || request.resource().shape() instanceof Shape.OfProfile
                        || (request.resource().shape() instanceof Shape.Any
                                && request.found().supplies().stream()
                                        .allMatch(node -> node.sizes().size() == 1)))
                && request.found().supplies().stream().allMatch(node -> node.candidates() == node.capacity());
        var windows = new ClaimPlan(request, Form.WINDOWS);
        return hasOrdinals
                        && count > 1
                        && windows.cost(count).toFail() <= plain.cost(count).toFail()
                ? windows
                : plain;
    }

    // The shares of one resource are one search, whatever their sizes.
    private static double visits(List<ClaimPlan> plans) {
        return AllocatorCost.visits(plans.stream()
                .collect(Collectors.groupingBy(
                        plan -> plan.request().resource(), LinkedHashMap::new, Collectors.toList()))
                .values()
                .stream()
                .map(alike -> alike.getFirst()
                        .cost(alike.stream()
                                .mapToInt(plan -> plan.request().count())
                                .sum()))
                .toList());
    }

    private static Route tooSlow(List<ClaimPlan> plans) {
        String advice = "ask for fewer devices, or for one kind in each pod";
        if (plans.size() == 1) {
            int most = 1;
            while (most + 1 < plans.getFirst().request().count()
                    && plans.getFirst().cost(most + 1).toFail() <= AllocatorCost.LIMIT) {
                most++;
            }
            advice = "ask for at most %d in one pod, or for a larger device".formatted(most);
        }
        return new Route.TooSlow(
                ("the pod asks for %s; on a node that is just short of that, the scheduler would try so many"
                                + " combinations that every other pod would wait; %s")
                        .formatted(
                                GpuRequest.describe(
                                        plans.stream().map(ClaimPlan::request).toList()),
                                advice));
    }
}
