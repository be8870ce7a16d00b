package io.kerf.controller.eviction;

import io.fabric8.kubernetes.api.model.Condition;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.kerf.controller.cache.ClaimCache;
import io.kerf.controller.cache.GpuCache;
import io.kerf.kube.resource.Claim;
import io.kerf.kube.runtime.WorkQueue;
import io.kerf.kube.v1alpha1.Conditions;
import io.kerf.kube.v1alpha1.PhysicalGPUStatus;
import io.kerf.kube.v1alpha1.PhysicalGPUStatus.Holder;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;

/**
 * Evicts the pods of a GPU that its node has withdrawn for a change of layout. Runs in the leader.
 *
 * <p>Nodes do not evict for themselves, because no policy can hold an eviction to the pods of one node. A node's word
 * about its holders is taken only for pods that are bound to it.
 */
public final class DrainReconciler implements AutoCloseable {
    private static final Duration RETRY = Duration.ofSeconds(3);
    private static final List<String> ENDED = List.of("Succeeded", "Failed");

    private final KubernetesClient client;
    private final GpuCache fleet;
    private final Evictor evictions;
    private final WorkQueue queue = new WorkQueue("drains", 2, this::drain);

    /** By node, the UID that each pod had when first asked for: a holder outlives its pod, whose successor may have its name. */
    private final Map<String, Map<Holder, String>> owners = new ConcurrentHashMap<>();

    public DrainReconciler(KubernetesClient client, GpuCache fleet) {
        this.client = client;
        this.fleet = fleet;
        this.evictions = new Evictor(client);
    }

    public void start() {
        fleet.onChange(queue::add);
    }

    private void drain(String node) {
        Map<Holder, String> known = owners.getOrDefault(node, Map.of());
        Map<Holder, String> found = new HashMap<>();
        for (PhysicalGPUStatus card : fleet.statusesOn(node)) {
            Optional<Condition> withdrawal = Conditions.find(card.conditions(), PhysicalGPUStatus.DRIVER_READY)
                    .filter(condition -> PhysicalGPUStatus.LAYOUT_CHANGING.equals(condition.getReason()));
            if (withdrawal.isEmpty() || card.holders().isEmpty()) {
                continue;
            }
            queue.addAfter(node, RETRY);
            for (Holder holder : card.holders()) {
                podsOf(holder, known, found)
                        .filter(pod -> node.equals(pod.getSpec().getNodeName()) && !isLeaving(pod))
                        .forEach(pod -> evict(pod, withdrawal.get().getMessage()));
            }
        }
        owners.compute(node, (_, _) -> found.isEmpty() ? null : found);
    }

    private Stream<Pod> podsOf(Holder holder, Map<Holder, String> known, Map<Holder, String> found) {
        // The kubelet tells whose a device of the plugin is only a moment after it has handed it out.
        if (holder.claim().isEmpty()) {
            return Stream.empty();
        }
        if (holder.claimUID().startsWith(Holder.FROM_PLUGIN)) {
            Pod pod = client.pods()
                    .inNamespace(holder.namespace())
                    .withName(holder.claim())
                    .get();
            String uid = known.getOrDefault(
                    holder, pod == null ? "" : pod.getMetadata().getUid());
            found.put(holder, uid);
            return Stream.ofNullable(pod)
                    .filter(named -> uid.equals(named.getMetadata().getUid()));
        }
        Claim claim = client.resources(Claim.class)
                .inNamespace(holder.namespace())
                .withName(holder.claim())
                .get();
        return Stream.ofNullable(claim)
                .filter(named -> named.getMetadata().getUid().equals(holder.claimUID()))
                .flatMap(named -> ClaimCache.podsOf(client, named).stream());
    }

    private static boolean isLeaving(Pod pod) {
        return pod.isMarkedForDeletion()
                || (pod.getStatus() != null
                        && ENDED.contains(String.valueOf(pod.getStatus().getPhase())));
    }

    private void evict(Pod pod, String why) {
        evictions.warn(pod, PhysicalGPUStatus.LAYOUT_CHANGING, "evicting the pod, since " + why);
        evictions.evict(pod, why);
    }

    @Override
    public void close() {
        queue.close();
    }
}
