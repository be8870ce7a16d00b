package io.kerf.node.layout;

import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.dsl.base.PatchContext;
import io.fabric8.kubernetes.client.dsl.base.PatchType;
import io.kerf.api.layout.LayoutLabels;
import io.kerf.kube.runtime.EventRecorder;
import io.kerf.node.cluster.NodeWatch;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ObjectNode;

/** The answer to the request on the Node. Used by one thread. */
final class LayoutStatusWriter {
    private static final Logger LOG = LoggerFactory.getLogger(LayoutStatusWriter.class);

    private final KubernetesClient client;
    private final NodeWatch node;
    private final LayoutLabels keys;
    private final EventRecorder events;
    private Labels current = Labels.NONE;
    private @Nullable LayoutStatus lastStatus;

    /** The state label, and the layout that it refers to. Each is empty if absent. */
    record Labels(String state, String layout) {
        static final Labels NONE = new Labels("", "");
    }

    LayoutStatusWriter(KubernetesClient client, NodeWatch node, LayoutLabels keys) {
        this.client = client;
        this.node = node;
        this.keys = keys;
        this.events = EventRecorder.ofNode(client, node.name());
    }

    /** Where the watch shows anything but what was last written, it may only be behind, so the API server is asked. */
    Labels current() {
        if (!labelsIn(node.labels()).equals(current)) {
            current = labelsIn(
                    client.nodes().withName(node.name()).require().getMetadata().getLabels());
        }
        return current;
    }

    /** The Event comes first, so that whoever sees a state finds its cause. */
    void report(LayoutStatus status) {
        var next = new Labels(status.state().label(), status.layout());
        boolean oldNews =
                status.equals(lastStatus) || (lastStatus == null && status.state() == LayoutStatus.State.SUCCESS);
        if (!oldNews || !next.equals(current)) {
            recordEvent(status.state() == LayoutStatus.State.FAILED, status.state().reason, status.message());
        }
        lastStatus = status;
        write(next);
    }

    void recordEvent(boolean warning, String reason, String message) {
        if (warning) {
            LOG.warn("{}", message);
            events.warning(EventRecorder.aboutNode(node.name()), reason, message);
        } else {
            LOG.info("{}", message);
            events.normal(EventRecorder.aboutNode(node.name()), reason, message);
        }
    }

    void clear() {
        write(Labels.NONE);
    }

    private void write(Labels next) {
        if (!next.equals(current)) {
            ObjectNode patch = JsonMapper.shared().createObjectNode();
            patch.putObject("metadata")
                    .putObject("labels")
                    .put(keys.state(), next.state().isEmpty() ? null : next.state())
                    .put(keys.layout(), next.layout().isEmpty() ? null : next.layout());
            client.nodes().withName(node.name()).patch(PatchContext.of(PatchType.JSON_MERGE), patch.toString());
            current = next;
        }
    }

    private Labels labelsIn(Map<String, String> labels) {
        return new Labels(value(labels, keys.state()), value(labels, keys.layout()));
    }

    private static String value(Map<String, String> labels, String key) {
        return Objects.requireNonNullElse(labels.get(key), "");
    }
}
