package io.kerf.controller.webhook.policy;

import static java.util.stream.Collectors.groupingBy;

import io.fabric8.kubernetes.api.model.Node;
import io.kerf.api.plugin.PluginNames;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.SortedSet;
import java.util.TreeMap;
import java.util.TreeSet;

/**
 * Nodes that offer the same.
 *
 * @param limited the resources of which a container gets only one
 * @param capacity of the other resources that some node limits
 * @param labels for each key, the values that it has on these nodes; none if they are too many to list
 */
record NodePool(SortedSet<String> limited, SortedMap<String, Long> capacity, SortedMap<String, List<String>> labels) {
    /** Neither can be in a label. */
    static final String ABSENT = "-";

    static final String NAME = "/name";

    /** A node with none of the limited resources is in no pool. */
    static List<NodePool> of(Collection<Node> nodes, int mostValues) {
        Set<String> resources = new TreeSet<>();
        nodes.forEach(node -> resources.addAll(limitedOn(node)));
        return nodes.stream().collect(groupingBy(node -> offerOf(node, resources))).entrySet().stream()
                .filter(pool -> !pool.getKey().limited.isEmpty()
                        || !pool.getKey().capacity.isEmpty())
                .map(pool -> new NodePool(
                        pool.getKey().limited, pool.getKey().capacity, labelsOf(pool.getValue(), mostValues)))
                .sorted(Comparator.comparing(NodePool::toString))
                .toList();
    }

    private static SortedSet<String> limitedOn(Node node) {
        return new TreeSet<>(node.getMetadata().getLabels().keySet().stream()
                .filter(key -> key.endsWith(PluginNames.LIMIT_SUFFIX))
                .map(key -> key.substring(0, key.length() - PluginNames.LIMIT_SUFFIX.length()))
                .toList());
    }

    private static NodePool offerOf(Node node, Set<String> resources) {
        SortedSet<String> limited = limitedOn(node);
        SortedMap<String, Long> capacity = new TreeMap<>();
        if (node.getStatus() != null) {
            node.getStatus().getCapacity().forEach((resource, amount) -> {
                if (resources.contains(resource) && !limited.contains(resource)) {
                    capacity.put(resource, amount.getNumericalAmount().longValue());
                }
            });
        }
        return new NodePool(limited, capacity, new TreeMap<>());
    }

    private static SortedMap<String, List<String>> labelsOf(List<Node> nodes, int mostValues) {
        Map<String, Set<String>> values = new TreeMap<>();
        for (Node node : nodes) {
            node.getMetadata().getLabels().keySet().forEach(key -> values.putIfAbsent(key, new TreeSet<>()));
        }
        for (Node node : nodes) {
            values.forEach(
                    (key, seen) -> seen.add(node.getMetadata().getLabels().getOrDefault(key, ABSENT)));
        }
        values.put(
                NAME,
                new TreeSet<>(
                        nodes.stream().map(node -> node.getMetadata().getName()).toList()));
        SortedMap<String, List<String>> labels = new TreeMap<>();
        values.forEach((key, seen) -> labels.put(key, seen.size() > mostValues ? List.of() : List.copyOf(seen)));
        return labels;
    }
}
