package io.kerf.node.labels;

import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.kerf.api.plugin.PluginNames;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeSet;
import java.util.stream.Stream;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ObjectNode;

/** Works out changes to a Node's labels. An annotation lists those that Kerf wrote, and it removes no other. */
final class NodeLabelPatch {
    /** Where Node Feature Discovery lists the labels that it maintains. */
    private static final String DISCOVERED = "nfd.node.kubernetes.io/feature-labels";

    private NodeLabelPatch() {}

    /** Whether the vendor's own feature discovery writes some of them. */
    static boolean areDiscovered(ObjectMeta node, Map<String, String> wanted) {
        return Stream.of(node.getAnnotations().getOrDefault(DISCOVERED, "").split(","))
                .anyMatch(wanted::containsKey);
    }

    /** As they are now. To want just these is to change none of them, and to remove the rest of Kerf's. */
    static Map<String, String> discovered(ObjectMeta node) {
        Map<String, String> labels = new HashMap<>(node.getLabels());
        labels.keySet().removeIf(key -> !areDiscovered(node, Map.of(key, "")));
        return labels;
    }

    /** As they are now, but for those that limit a container to one replica. */
    static Map<String, String> withoutLimits(ObjectMeta node) {
        Map<String, String> labels = new HashMap<>(node.getLabels());
        labels.keySet().removeIf(key -> key.endsWith(PluginNames.LIMIT_SUFFIX));
        return labels;
    }

    /** A merge patch for this very version of the node; empty if the node is right already. */
    static Optional<String> patch(ObjectMeta node, String annotation, Map<String, String> wanted) {
        ObjectNode patch = JsonMapper.shared().createObjectNode();
        ObjectNode metadata = patch.putObject("metadata").put("resourceVersion", node.getResourceVersion());
        ObjectNode labels = metadata.putObject("labels");
        List<String> written = PluginNames.writtenLabels(node.getAnnotations().get(annotation));
        written.stream()
                .filter(key -> !wanted.containsKey(key) && node.getLabels().get(key) != null)
                .forEach(labels::putNull);
        wanted.forEach((key, value) -> {
            if (!value.equals(node.getLabels().get(key))) {
                labels.put(key, value);
            }
        });
        // A label that was there before with the right value, as an operator's may be, stays someone else's.
        TreeSet<String> own = new TreeSet<>(wanted.keySet());
        own.removeIf(key -> !written.contains(key) && !labels.has(key));
        if (labels.isEmpty() && List.copyOf(own).equals(written)) {
            return Optional.empty();
        }
        metadata.putObject("annotations").put(annotation, own.isEmpty() ? null : String.join(",", own));
        return Optional.of(patch.toString());
    }
}
