package io.kerf.api.layout;

import java.util.List;
import java.util.Map;

/**
 * The layouts that a node has without a file, and the ConfigMap that shows them to the administrator.
 *
 * @param file the same layouts, as {@code LayoutScheme.read} takes them; empty for a vendor that has no such files
 * @param labels of the ConfigMap
 */
public record LayoutPresets(List<Layout> layouts, String file, Map<String, String> labels) {
    public LayoutPresets {
        layouts = List.copyOf(layouts);
        labels = Map.copyOf(labels);
    }
}
