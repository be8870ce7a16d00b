package io.kerf.controller.eviction;

import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.api.model.ContainerStatus;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodStatus;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * A pod that will stay Pending for ever. The kubelet makes no second sandbox for a pod with {@code restartPolicy: Never}
 * that has a container, even if a reboot came before that was started (kubernetes/kubernetes#118321).
 *
 * @param since when the kubelet found the sandbox gone
 * @param hasRun whether any of its containers has run, so that a replacement would be a second attempt
 */
record LostSandbox(Instant since, boolean hasRun) {
    static Optional<LostSandbox> of(Pod pod) {
        PodStatus status = pod.getStatus();
        List<ContainerStatus> created = Stream.concat(
                        status.getInitContainerStatuses().stream(), status.getContainerStatuses().stream())
                .filter(container ->
                        !requireNonNullElse(container.getContainerID(), "").isEmpty())
                .toList();
        if (created.isEmpty() || pod.isMarkedForDeletion() || !"Pending".equals(status.getPhase()) || mayRestart(pod)) {
            return Optional.empty();
        }
        boolean hasRun = created.stream()
                .anyMatch(container ->
                        container.getState() == null || container.getState().getWaiting() == null);
        return status.getConditions().stream()
                .filter(condition -> "PodReadyToStartContainers".equals(condition.getType())
                        && "False".equals(condition.getStatus()))
                .flatMap(condition -> Stream.ofNullable(condition.getLastTransitionTime()))
                .findFirst()
                .map(time -> new LostSandbox(Instant.parse(time), hasRun));
    }

    // A container's own policy can override the pod's.
    private static boolean mayRestart(Pod pod) {
        return !"Never".equals(pod.getSpec().getRestartPolicy())
                || pod.getSpec().getContainers().stream().anyMatch(container -> container.getRestartPolicy() != null);
    }
}
