package io.kerf.controller.eviction;

import io.fabric8.kubernetes.api.model.ContainerStatus;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.kerf.api.state.Conflict;
import io.kerf.controller.cache.ClaimCache;
import io.kerf.controller.cache.NodeReconciler;
import io.kerf.controller.snapshot.AllocatedClaim;
import io.kerf.controller.snapshot.DeviceConflict;
import io.kerf.controller.snapshot.NodeSnapshot;
import io.kerf.kube.runtime.PerformsIo;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** Gives each pod of the {@link StrandedClaims} an Event and, if something will replace it, evicts it. */
@PerformsIo
public final class ConflictReconciler implements NodeReconciler {
    private static final String REASON = "DeviceConflict";
    private static final Duration UNTIL_BOUND = Duration.ofSeconds(2);
    private static final Duration AFTER_REFUSAL = Duration.ofSeconds(10);

    private final KubernetesClient client;
    private final Evictor evictor;

    public ConflictReconciler(KubernetesClient client, Evictor evictor) {
        this.client = client;
        this.evictor = evictor;
    }

    @Override
    public Optional<Duration> reconcile(NodeSnapshot node) {
        Map<String, DeviceConflict> stranded = StrandedClaims.find(node);
        List<Duration> retries = new ArrayList<>();
        for (AllocatedClaim claim : node.claims()) {
            DeviceConflict conflict = stranded.get(claim.uid());
            if (conflict != null) {
                String why = "claim %s cannot be prepared: %s"
                        .formatted(claim.owner().name(), conflict.message());
                for (Pod pod : unstartedPods(claim)) {
                    if (wouldRecur(conflict, claim, pod)) {
                        evictor.warn(
                                pod,
                                REASON,
                                why + "; the claim is older than that rule, so delete it and create it again");
                    } else {
                        turnAway(pod, why).ifPresent(retries::add);
                    }
                }
            }
        }
        return retries.stream().min(Comparator.naturalOrder());
    }

    /** A claim that outlives its pod, and does not avoid other tenants, would take the next pod to the same device. */
    private static boolean wouldRecur(DeviceConflict conflict, AllocatedClaim claim, Pod pod) {
        return conflict instanceof DeviceConflict.OnGpu onGpu
                && onGpu.cause() instanceof Conflict.OtherTenant
                && claim.object().ignoresTenants()
                && !claim.object().hasOwnerReferenceFor(pod);
    }

    // Whatever the PhysicalGPU says, a pod that has started has its device and is left alone.
    private List<Pod> unstartedPods(AllocatedClaim claim) {
        return ClaimCache.podsOf(client, claim.object()).stream()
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

    /** Returns when to try again. */
    private Optional<Duration> turnAway(Pod pod, String why) {
        if (pod.getSpec().getNodeName() == null) {
            return Optional.of(UNTIL_BOUND);
        }
        boolean replaced = evictor.warnOfEviction(pod, REASON, why);
        return replaced && !evictor.evictUnstarted(pod, why) ? Optional.of(AFTER_REFUSAL) : Optional.empty();
    }
}
