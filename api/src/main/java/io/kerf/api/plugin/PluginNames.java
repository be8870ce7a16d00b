package io.kerf.api.plugin;

import io.kerf.api.Names;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The names that Device Plugin mode adds to the Kubernetes API. */
public final class PluginNames {

    /** On a Node: where its sharing settings come from. */
    public static final String GROUP_LABEL = Names.DRIVER + "/sharing-group";

    /** On a Node: the keys of the labels that Kerf wrote in a vendor's words, with commas between. */
    public static final String LABELS_ANNOTATION = Names.DRIVER + "/labels";

    /**
     * On a Node: {@code KEY=VALUE} of the label that asks for a layout, while Kerf has set it only to describe the GPUs.
     */
    public static final String DEFAULT_LAYOUT_ANNOTATION = Names.DRIVER + "/default-layout";

    /** On a Node, after a resource's name and set to 1: a container gets at most one replica of that resource there. */
    public static final String LIMIT_SUFFIX = ".max-per-container";

    private PluginNames() {}

    /** As {@link #LABELS_ANNOTATION}, for a vendor that has labels but no Device Plugin mode. */
    public static String labelsAnnotation(String vendor) {
        return LABELS_ANNOTATION + "." + vendor;
    }

    public static boolean isLabelsAnnotation(String key) {
        return key.equals(LABELS_ANNOTATION) || key.startsWith(labelsAnnotation(""));
    }

    /** Reads the value of such an annotation. */
    public static List<String> writtenLabels(@Nullable String keys) {
        return keys == null ? List.of() : List.of(keys.split(","));
    }

    /** The key of the label that the {@link #DEFAULT_LAYOUT_ANNOTATION} is about, unless someone has changed that label. */
    public static Optional<String> defaultLayoutLabel(Map<String, String> labels, Map<String, String> annotations) {
        String marked = annotations.get(DEFAULT_LAYOUT_ANNOTATION);
        return labels.entrySet().stream()
                .filter(label -> (label.getKey() + "=" + label.getValue()).equals(marked))
                .map(Map.Entry::getKey)
                .findFirst();
    }
}
