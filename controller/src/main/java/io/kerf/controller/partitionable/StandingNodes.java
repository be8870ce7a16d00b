package io.kerf.controller.partitionable;

import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * The nodes to keep partitionable though no pod waits, so that most MIG pods start at once. A node gives up its place only to
 * one that is plainly better, so choosing again from the result changes nothing.
 */
final class StandingNodes {
    private final Set<CuttableNode> chosen = new LinkedHashSet<>();
    private final Map<String, Integer> nodesByKind = new HashMap<>();

    private record Swap(CuttableNode leaving, CuttableNode coming, long gain) {}

    private StandingNodes() {}

    /** Takes the nodes that are partitionable now, those that should rather stay first, and all the others. */
    static List<String> choose(List<CuttableNode> current, Collection<CuttableNode> others, int size) {
        var standing = new StandingNodes();
        List<CuttableNode> spare = new ArrayList<>(current);
        spare.sort(Comparator.comparing(node -> !node.hasRoom()));
        standing.fill(spare, size);
        spare.removeIf(node -> !node.hasRoom());
        others.stream()
                .filter(CuttableNode::hasRoom)
                .sorted(CuttableNode.PACKING_ORDER)
                .forEach(spare::add);
        standing.fill(spare, size);
        standing.improve(spare);
        return standing.chosen.stream().map(CuttableNode::name).toList();
    }

    /** Moves nodes from the list: those that add the most kinds, and then from its start. */
    private void fill(List<CuttableNode> spare, int size) {
        boolean covered = false;
        while (chosen.size() < size && !spare.isEmpty()) {
            CuttableNode next = covered ? spare.getFirst() : mostNewKinds(spare);
            covered = newKinds(next) == 0;
            spare.remove(next);
            add(next);
        }
    }

    // Each swap covers more kinds or leaves fewer full nodes, so it ends.
    private void improve(List<CuttableNode> spare) {
        for (Optional<Swap> swap = bestSwap(spare); swap.isPresent(); swap = bestSwap(spare)) {
            remove(swap.get().leaving());
            add(swap.get().coming());
            spare.remove(swap.get().coming());
            if (swap.get().leaving().hasRoom()) {
                spare.addFirst(swap.get().leaving());
            }
        }
    }

    private Optional<Swap> bestSwap(List<CuttableNode> spare) {
        List<CuttableNode> lastFirst = List.copyOf(chosen).reversed();
        Set<Set<String>> seen = new HashSet<>();
        // Nodes of the same kinds make the same swaps, and a fleet has few sets of kinds.
        return spare.stream()
                .filter(coming -> seen.add(coming.kinds()))
                .flatMap(coming -> {
                    long gain = newKinds(coming);
                    return lastFirst.stream()
                            .map(leaving -> new Swap(leaving, coming, gain - kindsLost(leaving, coming)));
                })
                .filter(swap -> swap.gain() > 0 || !swap.leaving().hasRoom())
                .max(Comparator.comparingLong(Swap::gain)
                        .thenComparing(swap -> !swap.leaving().hasRoom()));
    }

    private CuttableNode mostNewKinds(List<CuttableNode> nodes) {
        return nodes.stream().max(Comparator.comparingLong(this::newKinds)).orElseThrow();
    }

    private long newKinds(CuttableNode node) {
        return node.kinds().stream()
                .filter(kind -> !nodesByKind.containsKey(kind))
                .count();
    }

    private long kindsLost(CuttableNode leaving, CuttableNode coming) {
        return leaving.kinds().stream()
                .filter(kind -> nodesByKind.getOrDefault(kind, 0) == 1
                        && !coming.kinds().contains(kind))
                .count();
    }

    private void add(CuttableNode node) {
        chosen.add(node);
        node.kinds().forEach(kind -> nodesByKind.merge(kind, 1, Integer::sum));
    }

    private void remove(CuttableNode node) {
        chosen.remove(node);
        node.kinds().forEach(kind -> nodesByKind.computeIfPresent(kind, (_, nodes) -> nodes == 1 ? null : nodes - 1));
    }
}
