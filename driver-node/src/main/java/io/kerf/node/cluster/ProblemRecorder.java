package io.kerf.node.cluster;

import io.fabric8.kubernetes.client.KubernetesClient;
import io.kerf.kube.runtime.EventRecorder;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Tells of each problem of one kind when it arises, in the log and in an Event on the Node. Used by one thread. */
public final class ProblemRecorder {
    private static final Logger LOG = LoggerFactory.getLogger(ProblemRecorder.class);

    /** The GPUs of a node tend to have the same problem. */
    private static final int MOST_AT_ONCE = 8;

    private final EventRecorder events;
    private final String node;
    private final String reason;
    private List<String> told = List.of();

    public ProblemRecorder(KubernetesClient client, String node, String reason) {
        this.events = EventRecorder.ofNode(client, node);
        this.node = node;
        this.reason = reason;
    }

    /** Takes all that there are now. */
    public void are(List<String> problems) {
        problems.stream()
                .filter(problem -> !told.contains(problem))
                .limit(MOST_AT_ONCE)
                .forEach(problem -> {
                    LOG.warn("{}", problem);
                    events.warning(EventRecorder.aboutNode(node), reason, problem);
                });
        told = List.copyOf(problems);
    }
}
