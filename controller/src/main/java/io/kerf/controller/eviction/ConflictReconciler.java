package io.kerf.controller.eviction;

import io.fabric8.kubernetes.api.model.ContainerStatus;
import io.fabric8.kubernetes.api.model.OwnerReference;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.kerf.controller.cache.ClaimCache;
import io.kerf.controller.cache.GpuCache;
import io.kerf.controller.cache.Live;
import io.kerf.controller.scheduler.Features;
import io.kerf.controller.snapshot.AllocatedClaim;
import io.kerf.kube.resource.Claim;
import io.kerf.kube.runtime.WorkQueue;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Gives a pod with a {@link StrandedClaims} claim an Event and, if something will replace it, evicts it. Runs in the leader. */
public final class ConflictReconciler {
    private static final Duration UNTIL_BOUND = Duration.ofSeconds(2);
    private static final Duration AFTER_REFUSAL = Duration.ofSeconds(10);

    private final Evictor evictions;

    private final GpuCache fleet;
    private final ClaimCache claims;
    private final Live<Features> features;
    private final WorkQueue queue = new WorkQueue("evictions", 1, this::reconcile);

    public ConflictReconciler(KubernetesClient client, GpuCache fleet, ClaimCache claims, Live<Features> features) {
        this.evictions = new Evictor(client);

        this.fleet = fleet;
        this.claims = claims;
        this.features = features;
    }

    public void start() {
        fleet.onChange(queue::add);
        claims.onChange(pool -> fleet.nodeOf(pool).ifPresent(queue::add));
    }

    private void reconcile(String node) {
        List<Claim> allocated = claims.on(node);
        Map<String, String> stranded = StrandedClaims.find(
                fleet.on(node), allocated.stream().map(AllocatedClaim::of).toList(), features.get());
        for (Claim claim : allocated) {
            String reason = stranded.get(claim.getMetadata().getUid());
            for (Pod pod : reason == null ? List.<Pod>of() : unstartedPods(claim)) {
                if (pod.getSpec().getNodeName() == null) {
                    queue.addAfter(node, UNTIL_BOUND);
                } else {
                    turnAway(
                            pod,
                            "claim %s cannot be prepared: %s"
                                    .formatted(claim.getMetadata().getName(), reason));
                }
            }
        }
    }

    // Whatever the records say, a pod that has started has its device and is left alone.
    private List<Pod> unstartedPods(Claim claim) {
        return claims.podsOf(claim).stream()
                .filter(pod -> !pod.isMarkedForDeletion() && !hasStarted(pod))
                .toList();
    }

    private static boolean hasStarted(Pod pod) {
        return Stream.of(
                        pod.getStatus().getInitContainerStatuses(),
                        pod.getStatus().getContainerStatuses())
                .flatMap(List::stream)
                .map(ContainerStatus::getContainerID)
                .anyMatch(id -> id != null && !id.isEmpty());
    }

    private void turnAway(Pod pod, String reason) {
        boolean replaced = pod.getMetadata().getOwnerReferences().stream()
                .map(OwnerReference::getController)
                .anyMatch(Boolean.TRUE::equals);
        evictions.warn(
                pod,
                "DeviceConflict",
                reason
                        + (replaced
                                ? "; evicting the pod so that it is scheduled afresh"
                                : "; delete the pod and create it again"));
        if (replaced && !evictions.evictUnstarted(pod, reason)) {
            queue.addAfter(pod.getSpec().getNodeName(), AFTER_REFUSAL);
        }
    }
}
