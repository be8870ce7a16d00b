package io.kerf.controller.partitionable;

import static java.util.stream.Collectors.toSet;

import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;

/**
 * Whose turn it is to get a node, when there are too few places for all: the higher priority, and among equals the namespace
 * and then the pods that have gone longest without. Priority no longer counts for a namespace that got a node in vain, so
 * that pods which can never run keep nobody waiting for long.
 */
final class SearchOrder {
    private final Map<String, Long> byNamespace = new HashMap<>();
    private final Map<WaitingGroup.Key, Long> byPods = new HashMap<>();
    private long turn;

    /** Takes every search that there is, and forgets the others. The order follows each {@link #taken} turn. */
    Comparator<NodeSearch> order(Collection<NodeSearch> searches) {
        byPods.keySet().retainAll(searches.stream().map(NodeSearch::key).collect(toSet()));
        byNamespace
                .keySet()
                .retainAll(searches.stream().map(SearchOrder::namespace).collect(toSet()));
        Set<String> failed = searches.stream()
                .filter(NodeSearch::hasFailed)
                .map(SearchOrder::namespace)
                .collect(toSet());
        int lowest = searches.stream().mapToInt(SearchOrder::priority).min().orElse(0);
        return Comparator.comparingInt(
                        (NodeSearch search) -> failed.contains(namespace(search)) ? lowest : priority(search))
                .reversed()
                .thenComparingLong(search -> byNamespace.getOrDefault(namespace(search), 0L))
                .thenComparingLong(search -> search.hasFailed() ? -(long) lowest : -(long) priority(search))
                .thenComparingLong(search -> byPods.getOrDefault(search.key(), 0L));
    }

    void taken(NodeSearch search) {
        byNamespace.put(namespace(search), ++turn);
        byPods.put(search.key(), turn);
    }

    private static String namespace(NodeSearch search) {
        return search.key().namespace();
    }

    private static int priority(NodeSearch search) {
        return search.key().priority();
    }
}
