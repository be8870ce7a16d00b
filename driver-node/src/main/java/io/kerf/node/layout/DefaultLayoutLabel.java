package io.kerf.node.layout;

import static io.kerf.api.plugin.PluginNames.DEFAULT_LAYOUT_ANNOTATION;
import static java.net.HttpURLConnection.HTTP_CONFLICT;

import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.fabric8.kubernetes.client.dsl.base.PatchContext;
import io.fabric8.kubernetes.client.dsl.base.PatchType;
import io.kerf.api.Names;
import io.kerf.api.layout.LayoutLabels;
import io.kerf.api.plugin.PluginNames;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ObjectNode;

/**
 * Labels a node for which nobody has asked a layout as having whole GPUs, for as long as it has. That is no request:
 * an annotation tells it from an administrator's label, and it hands Kerf no GPU. Each write is for one version of the
 * Node, so none can replace a request that has come meanwhile.
 */
record DefaultLayoutLabel(KubernetesClient client) {
    /** The layout that someone has asked for with this label; empty if nobody has. */
    static String request(ObjectMeta node, String label) {
        return key(node).equals(Optional.of(label))
                ? ""
                : Objects.requireNonNullElse(node.getLabels().get(label), "");
    }

    static boolean isSet(ObjectMeta node) {
        return key(node).isPresent();
    }

    private static Optional<String> key(ObjectMeta node) {
        return PluginNames.defaultLayoutLabel(node.getLabels(), node.getAnnotations());
    }

    /** For a node without a request. */
    void set(ObjectMeta node, String label, String layout) {
        Map<String, @Nullable String> labels = new HashMap<>();
        labels.put(label, layout);
        labels.put(Names.LAYOUT_LABEL, layout);
        labels.put(new LayoutLabels(label).state(), LayoutStatus.State.SUCCESS.label());
        write(node, labels, label + "=" + layout);
    }

    /** For a node without a request. Also removes a status that an earlier request has left. */
    void clear(ObjectMeta node, String label) {
        Map<String, @Nullable String> labels = new HashMap<>();
        key(node).ifPresent(key -> labels.put(key, null));
        labels.put(Names.LAYOUT_LABEL, null);
        labels.put(new LayoutLabels(label).state(), null);
        write(node, labels, null);
    }

    /** For where Kerf cannot keep the label true. Another manager would take it for a request. */
    void remove(ObjectMeta node) {
        key(node).ifPresentOrElse(key -> clear(node, key), () -> unmark(node));
    }

    /**
     * For a node with a request, which must stay one even if it comes to name the default. False if the Node has
     * changed, and has to be read again.
     */
    boolean unmark(ObjectMeta node) {
        return write(node, new HashMap<>(), null);
    }

    private boolean write(ObjectMeta node, Map<String, @Nullable String> labels, @Nullable String annotation) {
        labels.entrySet().removeIf(label -> Objects.equals(node.getLabels().get(label.getKey()), label.getValue()));
        if (labels.isEmpty() && Objects.equals(node.getAnnotations().get(DEFAULT_LAYOUT_ANNOTATION), annotation)) {
            return true;
        }
        ObjectNode patch = JsonMapper.shared().createObjectNode();
        ObjectNode metadata = patch.putObject("metadata").put("resourceVersion", node.getResourceVersion());
        labels.forEach(metadata.putObject("labels")::put);
        metadata.putObject("annotations").put(DEFAULT_LAYOUT_ANNOTATION, annotation);
        try {
            client.nodes().withName(node.getName()).patch(PatchContext.of(PatchType.JSON_MERGE), patch.toString());
            return true;
        } catch (KubernetesClientException e) {
            if (e.getCode() != HTTP_CONFLICT) {
                throw e;
            }
            return false;
        }
    }
}
