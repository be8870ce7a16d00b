package io.kerf.node.layout;

import static io.kerf.api.plugin.PluginNames.DEFAULT_LAYOUT_ANNOTATION;
import static java.net.HttpURLConnection.HTTP_CONFLICT;

import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.fabric8.kubernetes.client.dsl.base.PatchContext;
import io.fabric8.kubernetes.client.dsl.base.PatchType;
import io.kerf.api.Names;
import io.kerf.api.layout.LayoutScheme;
import io.kerf.api.plugin.PluginNames;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ObjectNode;

/**
 * Labels a node for which nobody has asked a layout as having whole GPUs, for as long as it has. That is no request:
 * an annotation tells it from an administrator's label, and it hands Kerf no GPU. Each write is for one version of the
 * Node, so none can replace a request that has come meanwhile.
 */
record DefaultLabel(KubernetesClient client, LayoutScheme scheme) {
    /** The layout that someone has asked for; empty if nobody has. */
    String request(ObjectMeta node) {
        return isSet(node) ? "" : Objects.requireNonNullElse(node.getLabels().get(scheme.requestLabel()), "");
    }

    boolean isSet(ObjectMeta node) {
        return PluginNames.defaultLayoutLabel(node.getLabels(), node.getAnnotations())
                .isPresent();
    }

    /** For a node without a request. Writes the label and its answer, or removes them. */
    void set(ObjectMeta node, boolean whole) {
        String name = whole ? scheme.wholePreset() : null;
        Map<String, @Nullable String> labels = new HashMap<>();
        if (whole || isSet(node)) {
            labels.put(scheme.requestLabel(), name);
        }
        labels.put(Names.LAYOUT_LABEL, name);
        labels.put(scheme.stateLabel(), whole ? Report.State.SUCCESS.label() : null);
        write(node, labels, whole ? scheme.requestLabel() + "=" + name : null);
    }

    /**
     * For a node with a request, which must stay one even if it comes to name the default. False if the Node has
     * changed, and has to be read again.
     */
    boolean giveWay(ObjectMeta node) {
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
