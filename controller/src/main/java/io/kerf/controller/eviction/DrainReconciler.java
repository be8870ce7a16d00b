package io.kerf.controller.eviction;

import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.kerf.api.state.Owner;
import io.kerf.controller.cache.ClaimCache;
import io.kerf.controller.cache.NodeReconciler;
import io.kerf.controller.snapshot.NodeInventory;
import io.kerf.controller.snapshot.NodeSnapshot;
import io.kerf.kube.resource.Claim;
import io.kerf.kube.runtime.PerformsIo;
import io.kerf.kube.v1alpha1.ConditionReason;
import io.kerf.kube.v1alpha1.PhysicalGPUStatus.Holder;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;

/**
 * Evicts the pods of a GPU whose layout its node is about to change.
 *
 * <p>Nodes do not evict for themselves, because no policy can hold an eviction to the pods of one node. A node's word
 * about its holders is taken only for pods that are bound to it.
 */
@PerformsIo
public final class DrainReconciler implements NodeReconciler {
    private static final Duration RETRY = Duration.ofSeconds(3);

    private final KubernetesClient client;
    private final Evictor evictor;

    /** By node, the UID that each pod had when first asked for: a holder outlives its pod, whose successor may have its name. */
    private final Map<String, Map<Owner, String>> podUids = new ConcurrentHashMap<>();

    public DrainReconciler(KubernetesClient client, Evictor evictor) {
        this.client = client;
        this.evictor = evictor;
    }

    @Override
    public Optional<Duration> reconcile(NodeSnapshot node) {
        List<NodeInventory.LayoutChange> changes = node.inventory().layoutChanges();
        if (changes.isEmpty()) {
            podUids.remove(node.name());
            return Optional.empty();
        }
        Map<Owner, String> uids = podUids.computeIfAbsent(node.name(), _ -> new HashMap<>());
        for (NodeInventory.LayoutChange change : changes) {
            change.holders().stream()
                    .map(Holder::owner)
                    .distinct()
                    .flatMap(owner -> switch (owner) {
                        case Owner.Claim claim -> podsOf(claim);
                        case Owner.PluginDevice device -> podOf(device, uids);
                    })
                    .filter(pod -> node.name().equals(pod.getSpec().getNodeName()) && !Evictor.isLeaving(pod))
                    .forEach(pod -> evict(pod, change.message()));
        }
        return Optional.of(RETRY);
    }

    // From the API server, since Device Plugin mode has no watch on claims, and may still have some.
    private Stream<Pod> podsOf(Owner.Claim owner) {
        if (owner.name().isEmpty()) {
            return Stream.empty();
        }
        return Stream.ofNullable(client.resources(Claim.class)
                        .inNamespace(owner.namespace())
                        .withName(owner.name())
                        .get())
                .filter(claim -> claim.owner().equals(owner))
                .flatMap(claim -> ClaimCache.podsOf(client, claim).stream());
    }

    private Stream<Pod> podOf(Owner.PluginDevice owner, Map<Owner, String> uids) {
        // The kubelet tells whose a device of the plugin is only a moment after it has handed it out.
        if (owner.pod().isEmpty()) {
            return Stream.empty();
        }
        Pod pod = client.pods()
                .inNamespace(owner.namespace())
                .withName(owner.pod())
                .get();
        String uid = uids.computeIfAbsent(
                owner, _ -> pod == null ? "" : pod.getMetadata().getUid());
        return Stream.ofNullable(pod)
                .filter(named -> uid.equals(named.getMetadata().getUid()));
    }

    private void evict(Pod pod, String why) {
        evictor.warn(pod, ConditionReason.LAYOUT_CHANGING.toString(), "evicting the pod, since " + why);
        evictor.evict(pod, why);
    }
}
