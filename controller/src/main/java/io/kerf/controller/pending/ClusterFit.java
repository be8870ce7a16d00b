package io.kerf.controller.pending;

import io.kerf.controller.capacity.Scenario;
import io.kerf.controller.pending.PodDemand.Request;
import io.kerf.controller.pending.PodDemand.Source;
import io.kerf.controller.scheduler.NodeExclusion;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/** What every node with GPUs could do for some requests. */
record ClusterFit(List<Request> requests, List<NodeFit> all) {
    /** The nodes that the pod may run on. */
    List<NodeFit> open() {
        return all.stream().filter(node -> node.exclusion().isEmpty()).toList();
    }

    /** What keeps the pod off the other nodes on which the requests fit. */
    List<NodeExclusion> exclusions(Scenario scenario) {
        return all.stream()
                .filter(node -> node.exclusion().isPresent() && node.fits(scenario))
                .flatMap(node -> node.exclusion().stream())
                .distinct()
                .sorted(Comparator.comparing(NodeExclusion::message))
                .toList();
    }

    /** What keeps the pod off a node that could give it all, if that is a name which a device plugin has left. */
    Optional<NodeExclusion> staleName() {
        return exclusions(Scenario.IDEAL).stream()
                .filter(NodeExclusion.StaleResourceName.class::isInstance)
                .findFirst();
    }

    ClusterFit only(int index) {
        return new ClusterFit(
                List.of(requests.get(index)),
                all.stream().map(node -> node.only(index)).toList());
    }

    /** Whether they fit on some node that the pod may run on. */
    boolean fits(Scenario scenario) {
        return open().stream().anyMatch(node -> node.fits(scenario));
    }

    boolean hasCandidates(int index) {
        return all.stream()
                .anyMatch(node -> !node.sets().get(index).candidates().isEmpty());
    }

    boolean wantsUnrouted() {
        return requests.stream().anyMatch(request -> request.source() instanceof PodDemand.Source.Unrouted);
    }

    boolean wantsMps() {
        return requests.stream().anyMatch(request -> request.tenant() != null);
    }

    boolean wantsShares() {
        return requests.stream()
                .anyMatch(request -> request.source() instanceof Source.Offered offered
                        && offered.offer().share() != null);
    }

    /** Whether the pod's nodes have GPUs, but none that has ever been in a state to say what it is. */
    boolean knowsNoGpuYet() {
        return !open().isEmpty()
                && open().stream().allMatch(node -> node.availability().gpus().isEmpty());
    }
}
