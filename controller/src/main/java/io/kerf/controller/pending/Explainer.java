package io.kerf.controller.pending;

import io.fabric8.kubernetes.api.model.Node;
import io.kerf.controller.capacity.NodeAvailability;
import io.kerf.controller.capacity.Scenario;
import io.kerf.controller.gpuclass.Catalog;
import io.kerf.controller.pending.PodDemand.Request;
import io.kerf.controller.scheduler.NodeConstraints;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.IntStream;

/**
 * Decides why a pod waits, by lifting one obstacle after another until it fits: other claims, the GPUs' troubles, the
 * feature gates, and its own choice of nodes.
 *
 * @param nodes finds a Node by its name
 */
record Explainer(Catalog catalog, List<NodeAvailability> stock, Function<String, Optional<Node>> nodes) {
    /** Sums of fractions of GPUs may fall this far short of the whole that they make. */
    private static final double ROUNDING = 1e-9;

    /** Empty if some node that the pod may run on has the devices for it, so that it waits for something else. */
    Optional<Explanation> explain(PodDemand need) {
        var selectors = new CelSelectors();
        List<Explanation> explanations = new ArrayList<>();
        for (List<Request> option : need.options()) {
            List<NodeFit> prospects = new ArrayList<>();
            for (NodeAvailability node : stock) {
                Optional<Node> object = nodes.apply(node.node());
                if (object.isPresent()) {
                    NodeFit prospect = NodeFit.of(node, need.reach().barrier(object.get()), option, selectors);
                    if (prospect.barrier().isEmpty() && prospect.fits(Scenario.NOW)) {
                        return Optional.empty();
                    }
                    prospects.add(prospect);
                }
            }
            explanations.add(explain(new ClusterFit(option, prospects)));
        }
        return explanations.stream().min(Comparator.comparing(Explanation::reason));
    }

    // A request that fares as badly alone as all do together is the one to speak of.
    private Explanation explain(ClusterFit all) {
        PendingReason reason = reason(all);
        ClusterFit subject = IntStream.range(
                        0, all.requests().size() > 1 ? all.requests().size() : 0)
                .mapToObj(all::only)
                .filter(one -> !one.fits(Scenario.NOW) && reason(one) == reason)
                .findFirst()
                .orElse(all);
        return new Explanation(reason, new ExplanationMessage(subject, catalog).of(reason));
    }

    private PendingReason reason(ClusterFit survey) {
        if (survey.fits(Scenario.IDLE)) {
            return hasSpace(survey) ? PendingReason.FRAGMENTED : PendingReason.IN_USE;
        }
        if (survey.fits(Scenario.MENDED)) {
            return PendingReason.UNAVAILABLE;
        }
        if (survey.fits(Scenario.IDEAL)
                || survey.wantsUnrouted()
                || (survey.wantsShares() && !catalog.features().shares())) {
            return PendingReason.GATE_OFF;
        }
        List<String> barriers = survey.barriers(Scenario.IDEAL);
        if (survey.knowsNoCardYet() || barriers.contains(NodeConstraints.OUT_OF_SERVICE)) {
            return PendingReason.UNAVAILABLE;
        }
        if (!barriers.isEmpty()) {
            return PendingReason.NODES_RULED_OUT;
        }
        return IntStream.range(0, survey.requests().size()).allMatch(survey::hasCandidates)
                ? PendingReason.TOO_MANY
                : PendingReason.NO_MATCH;
    }

    /** Whether the free memory of the nodes that are large enough would hold all the requests, were it in one piece. */
    private static boolean hasSpace(ClusterFit survey) {
        List<NodeFit> able =
                survey.open().stream().filter(node -> node.fits(Scenario.IDLE)).toList();
        double needed = IntStream.range(0, survey.requests().size())
                .mapToDouble(index ->
                        1 / able.stream().mapToDouble(node -> node.space(index)).sum())
                .sum();
        return needed <= 1 + ROUNDING;
    }
}
