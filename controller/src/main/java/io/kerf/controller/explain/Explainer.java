package io.kerf.controller.explain;

import io.fabric8.kubernetes.api.model.Node;
import io.kerf.controller.explain.Need.Request;
import io.kerf.controller.gpuclass.Catalog;
import io.kerf.controller.stock.NodeStock;
import io.kerf.controller.stock.Outlook;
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
record Explainer(Catalog catalog, List<NodeStock> stock, Function<String, Optional<Node>> nodes) {
    /** Sums of fractions of GPUs may fall this far short of the whole that they make. */
    private static final double ROUNDING = 1e-9;

    /** Empty if some node that the pod may run on has the devices for it, so that it waits for something else. */
    Optional<Explanation> explain(Need need) {
        var selectors = new Selectors();
        List<Explanation> explanations = new ArrayList<>();
        for (List<Request> option : need.options()) {
            List<Prospect> prospects = new ArrayList<>();
            for (NodeStock node : stock) {
                Optional<Node> object = nodes.apply(node.node());
                if (object.isPresent()) {
                    Prospect prospect = Prospect.of(node, need.reach().barrier(object.get()), option, selectors);
                    if (prospect.barrier().isEmpty() && prospect.fits(Outlook.NOW)) {
                        return Optional.empty();
                    }
                    prospects.add(prospect);
                }
            }
            explanations.add(explain(new Survey(option, prospects)));
        }
        return explanations.stream().min(Comparator.comparing(Explanation::reason));
    }

    // A request that fares as badly alone as all do together is the one to speak of.
    private Explanation explain(Survey all) {
        Reason reason = reason(all);
        Survey subject = IntStream.range(
                        0, all.requests().size() > 1 ? all.requests().size() : 0)
                .mapToObj(all::only)
                .filter(one -> !one.fits(Outlook.NOW) && reason(one) == reason)
                .findFirst()
                .orElse(all);
        return new Explanation(reason, new Wording(subject, catalog).of(reason));
    }

    private Reason reason(Survey survey) {
        if (survey.fits(Outlook.IDLE)) {
            return hasSpace(survey) ? Reason.FRAGMENTED : Reason.IN_USE;
        }
        if (survey.fits(Outlook.MENDED)) {
            return Reason.UNAVAILABLE;
        }
        if (survey.fits(Outlook.IDEAL)
                || survey.wantsUnrouted()
                || (survey.wantsShares() && !catalog.features().shares())) {
            return Reason.GATE_OFF;
        }
        List<String> barriers = survey.barriers(Outlook.IDEAL);
        if (survey.knowsNoCardYet() || barriers.contains(Reach.OUT_OF_SERVICE)) {
            return Reason.UNAVAILABLE;
        }
        if (!barriers.isEmpty()) {
            return Reason.NODES_RULED_OUT;
        }
        return IntStream.range(0, survey.requests().size()).allMatch(survey::hasCandidates)
                ? Reason.TOO_MANY
                : Reason.NO_MATCH;
    }

    /** Whether the free memory of the nodes that are large enough would hold all the requests, were it in one piece. */
    private static boolean hasSpace(Survey survey) {
        List<Prospect> able =
                survey.open().stream().filter(node -> node.fits(Outlook.IDLE)).toList();
        double needed = IntStream.range(0, survey.requests().size())
                .mapToDouble(index ->
                        1 / able.stream().mapToDouble(node -> node.space(index)).sum())
                .sum();
        return needed <= 1 + ROUNDING;
    }
}
