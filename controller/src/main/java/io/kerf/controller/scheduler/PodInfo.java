package io.kerf.controller.scheduler;

import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.api.model.Affinity;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodAffinityTerm;
import io.fabric8.kubernetes.api.model.PodAntiAffinity;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.kerf.api.Names;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What a pod means to the scheduling of others. There is one in memory for each pod of the cluster, so it is small.
 *
 * @param node empty while it has none
 * @param owner its controller
 * @param antiAffinity its required terms
 * @param foreign whether another scheduler or a kubelet decides where and when it runs
 * @param movable whether its author lets Kerf evict it so that it starts elsewhere
 */
public record PodInfo(
        String namespace,
        String name,
        String uid,
        String node,
        Map<String, String> labels,
        @Nullable Controller owner,
        int priority,
        Resources requests,
        List<HostPort> hostPorts,
        List<PodAffinityTerm> antiAffinity,
        boolean foreign,
        boolean movable,
        Lifecycle lifecycle) {

    public static final String MOVABLE_ANNOTATION = Names.DRIVER + "/movable";

    /** A tenant can name a Node as its pod's owner, but no kubelet runs a pod with this that is not its own. */
    private static final String MIRROR_ANNOTATION = "kubernetes.io/config.mirror";

    private static final long DEFAULT_GRACE_SECONDS = 30;

    public record Controller(String kind, String uid) {}

    /**
     * How far a pod has come, and how it ends.
     *
     * @param deletion when its grace period ends, once it is being deleted
     * @param started whether it is past the phase Pending
     * @param endless whether its containers are restarted even when they succeed
     */
    public record Lifecycle(
            Instant created, @Nullable Instant deletion, Duration grace, boolean started, boolean endless) {}

    public static PodInfo of(Pod pod) {
        ObjectMeta metadata = pod.getMetadata();
        PodSpec spec = pod.getSpec();
        Controller owner = metadata.getOwnerReferences().stream()
                .filter(each -> Boolean.TRUE.equals(each.getController()))
                .map(each ->
                        new Controller(each.getKind().intern(), each.getUid().intern()))
                .findFirst()
                .orElse(null);
        return new PodInfo(
                requireNonNullElse(metadata.getNamespace(), "").intern(),
                requireNonNullElse(metadata.getName(), ""),
                requireNonNullElse(metadata.getUid(), ""),
                requireNonNullElse(spec.getNodeName(), "").intern(),
                metadata.getLabels().entrySet().stream()
                        .collect(Collectors.toUnmodifiableMap(
                                label -> label.getKey().intern(),
                                label -> label.getValue().intern())),
                owner,
                priorityOf(pod),
                Resources.requestedBy(pod),
                HostPort.allOf(spec),
                Optional.ofNullable(spec.getAffinity())
                        .map(Affinity::getPodAntiAffinity)
                        .map(PodAntiAffinity::getRequiredDuringSchedulingIgnoredDuringExecution)
                        .orElse(List.of()),
                !hasDefaultScheduler(pod) || metadata.getAnnotations().containsKey(MIRROR_ANNOTATION),
                "true".equals(metadata.getAnnotations().get(MOVABLE_ANNOTATION)),
                lifecycleOf(pod));
    }

    public static int priorityOf(Pod pod) {
        return requireNonNullElse(pod.getSpec().getPriority(), 0);
    }

    public static boolean hasDefaultScheduler(Pod pod) {
        String scheduler = pod.getSpec().getSchedulerName();
        return scheduler == null || scheduler.equals("default-scheduler");
    }

    /** Whether it has a claim or an extended resource, of any driver. */
    public static boolean mayWantDevices(Pod pod) {
        return !pod.getSpec().getResourceClaims().isEmpty() || hasExtendedResource(pod);
    }

    public static boolean hasExtendedResource(Pod pod) {
        return Stream.concat(pod.getSpec().getInitContainers().stream(), pod.getSpec().getContainers().stream())
                .flatMap(container -> Stream.ofNullable(container.getResources()))
                .flatMap(resources -> resources.getLimits().keySet().stream())
                .anyMatch(name -> name.contains("/"));
    }

    private static Lifecycle lifecycleOf(Pod pod) {
        String created = pod.getMetadata().getCreationTimestamp();
        String deletion = pod.getMetadata().getDeletionTimestamp();
        long grace = requireNonNullElse(pod.getSpec().getTerminationGracePeriodSeconds(), DEFAULT_GRACE_SECONDS);
        return new Lifecycle(
                created == null ? Instant.EPOCH : Instant.parse(created),
                deletion == null ? null : Instant.parse(deletion),
                Duration.ofSeconds(Math.clamp(grace, 0, Integer.MAX_VALUE)),
                pod.getStatus() != null && !"Pending".equals(pod.getStatus().getPhase()),
                requireNonNullElse(pod.getSpec().getRestartPolicy(), "Always").equals("Always"));
    }

    /** As it would be there. */
    public PodInfo on(String other) {
        return new PodInfo(
                namespace,
                name,
                uid,
                other,
                labels,
                owner,
                priority,
                requests,
                hostPorts,
                antiAffinity,
                foreign,
                movable,
                lifecycle);
    }

    public boolean isTerminating() {
        return lifecycle.deletion() != null;
    }

    public boolean isOwnedBy(String kind) {
        return owner != null && owner.kind().equals(kind);
    }

    @Override
    public String toString() {
        return namespace + "/" + name;
    }
}
