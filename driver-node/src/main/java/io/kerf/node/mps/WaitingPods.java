package io.kerf.node.mps;

import io.fabric8.kubernetes.api.model.ContainerStatus;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.kerf.api.adapter.AdapterException;
import io.kerf.api.adapter.WaitingClient;
import io.kerf.kube.runtime.EventRecorder;
import io.kerf.node.time.Deadline;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Tells a pod why its CUDA call does not return. It goes by the processes that do wait, since no manifest gives their uid:
 * an image has a user of its own, and an entrypoint may change that.
 */
final class WaitingPods {
    static final String REASON = "MpsServerBusy";

    /** The API server drops an Event after an hour. */
    private static final Duration REMINDER = Duration.ofMinutes(30);

    private final KubernetesClient client;
    private final String node;
    private final MpsSettings.Queues queues;
    private final Map<WaitingClient, Deadline> told = new HashMap<>();
    private Set<WaitingClient> lastSeen = Set.of();

    WaitingPods(KubernetesClient client, String node, MpsSettings.Queues queues) {
        this.client = client;
        this.node = node;
        this.queues = queues;
    }

    /** One round. A client is told in its second, because each waits a moment while an idle server gives way. */
    void run() throws AdapterException {
        Set<WaitingClient> before = lastSeen;
        lastSeen = Set.copyOf(queues.waitingClients());
        told.keySet().retainAll(lastSeen);
        told.values().removeIf(Deadline::hasPassed);
        List<WaitingClient> due = lastSeen.stream()
                .filter(waiting -> before.contains(waiting) && !told.containsKey(waiting))
                .toList();
        if (due.isEmpty()) {
            return;
        }
        EventRecorder events = EventRecorder.ofNode(client, node);
        for (Pod pod : client.pods()
                .inAnyNamespace()
                .withField("spec.nodeName", node)
                .list()
                .getItems()) {
            for (WaitingClient waiting : due) {
                containerOf(pod, waiting).ifPresent(container -> {
                    events.warning(EventRecorder.about(pod), REASON, message(container, waiting));
                    told.put(waiting, Deadline.after(REMINDER));
                });
            }
        }
    }

    private static Optional<String> containerOf(Pod pod, WaitingClient waiting) {
        return Stream.ofNullable(pod.getStatus())
                .flatMap(status -> Stream.concat(
                        status.getInitContainerStatuses().stream(), status.getContainerStatuses().stream()))
                .filter(container -> String.valueOf(container.getContainerID()).endsWith("://" + waiting.containerId()))
                .map(ContainerStatus::getName)
                .findFirst();
    }

    /** It names no other pod, which may be another tenant's. */
    private static String message(String container, WaitingClient waiting) {
        String cause = waiting.uid() == waiting.serverUid()
                ? "a process of another uid is ahead of it, and waits for the server's present clients to end"
                : "the server belongs to uid %d until that user's CUDA processes have ended"
                        .formatted(waiting.serverUid());
        return ("a process of uid %d in container \"%s\" waits for its GPU's MPS server: %s. This node's GPU driver serves"
                        + " one uid at a time. Give all containers that share a GPU the same runAsUser, or install a driver"
                        + " with the multi-user server")
                .formatted(waiting.uid(), container, cause);
    }
}
