package io.kerf.controller.pending;

import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.resource.v1.DeviceClass;
import io.fabric8.kubernetes.api.model.resource.v1.DeviceRequest;
import io.kerf.controller.capacity.CandidateSet;
import io.kerf.controller.capacity.NodeAvailability;
import io.kerf.controller.gpuclass.Catalog;
import io.kerf.controller.pending.PodDemand.Request;
import io.kerf.controller.scheduler.NodeConstraints;
import io.kerf.controller.snapshot.UnavailableReason;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;

/**
 * Finds the devices that could serve a pod's requests, whether or not they are free. It is for one moment of the fleet.
 *
 * @param <T> what the caller keeps of a request's candidates, which are a set for each node and alternative
 */
public final class PodCandidates<T> {
    private final PodDemandReader demands;
    private final List<NodeAvailability> fleet;
    private final Function<String, Optional<Node>> nodes;
    private final Function<List<CandidateSet>, T> summary;
    private final Map<Search, T> known = new HashMap<>();

    private record Search(List<Request> alternatives, NodeConstraints constraints) {}

    public PodCandidates(
            Catalog catalog,
            List<DeviceClass> foreignClasses,
            List<NodeAvailability> fleet,
            Function<String, Optional<Node>> nodes,
            Function<List<CandidateSet>, T> summary) {
        demands = new PodDemandReader(
                new DeviceClassResolver(catalog, foreignClasses, Set.of()), (_, _) -> Optional.empty());
        this.fleet = fleet;
        this.nodes = nodes;
        this.summary = summary;
    }

    /** By the name of the resource. */
    public Map<String, T> ofLimits(Pod pod) {
        Map<String, T> all = new HashMap<>();
        demands.limits(pod).forEach(request -> all.put(request.name(), find(pod, List.of(request))));
        return all;
    }

    /** There are none if another driver may serve it. Admin access is taken for an ordinary request. */
    public T of(Pod pod, DeviceRequest request) {
        DeviceRequest ordinary = request.getExactly() == null
                ? request
                : request.edit()
                        .editExactly()
                        .withAdminAccess(false)
                        .endExactly()
                        .build();
        return find(pod, demands.alternatives(pod.getMetadata().getNamespace(), ordinary, List.of(), 0));
    }

    private T find(Pod pod, List<Request> alternatives) {
        return known.computeIfAbsent(new Search(alternatives, NodeConstraints.of(pod.getSpec(), Set.of())), search -> {
            var selectors = new CelSelectors();
            List<CandidateSet> all = fleet.stream()
                    .filter(node -> nodes.apply(node.node())
                            .filter(search.constraints()::includes)
                            .isPresent())
                    .flatMap(node -> NodeFit.of(node, Optional.empty(), alternatives, selectors).sets().stream())
                    .toList();
            List<CandidateSet> inService = enough(all, Optional::isEmpty);
            return summary.apply(
                    inService.isEmpty()
                            ? enough(
                                    all,
                                    why -> why.filter(UnavailableReason::isLasting)
                                            .isEmpty())
                            : inService);
        });
    }

    private static List<CandidateSet> enough(List<CandidateSet> sets, Predicate<Optional<UnavailableReason>> counts) {
        return sets.stream()
                .map(set -> set.narrowedTo(device -> counts.test(Optional.ofNullable(device.unavailable()))))
                .filter(set -> set.candidates().size() >= set.count())
                .toList();
    }
}
