package io.kerf.node.dra;

import static java.util.stream.Collectors.toSet;

import io.fabric8.kubernetes.api.model.resource.v1.ResourceClaimConsumerReference;
import io.kerf.api.state.Owner;
import io.kerf.kube.resource.Claim;
import io.kerf.node.cluster.PendingPod;
import io.kerf.node.kubelet.KubeletPods;
import io.kerf.node.prepare.ClaimException;
import io.kerf.node.time.Clock;
import io.kerf.node.time.Deadline;
import java.io.IOException;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Reads a pod's claims as soon as the pod is bound, so that the kubelet's call need not wait for the API server.
 *
 * <p>An allocation cannot change while the claim is reserved for a pod. So what was read holds as long as the claim has
 * the same pods. The watch on them may lag, but the kubelet makes a pod's folder before it calls: a new folder of a pod
 * that the watch has not shown gives the lag away.
 */
final class ClaimPrefetcher {
    private static final Logger LOG = LoggerFactory.getLogger(ClaimPrefetcher.class);

    /** A pod that has waited longer than this will not miss the time of a request. */
    static final Duration LIFETIME = Duration.ofSeconds(10);

    interface Source {
        @Nullable
        Claim read(String namespace, String name) throws ClaimException;
    }

    /** @param folders the pods that the kubelet had before the claim was read */
    private record Prefetched(Claim claim, Set<String> folders, Deadline expiry) {}

    private final Source source;
    private final Supplier<List<PendingPod>> pending;
    private final KubeletPods kubelet;
    private final String pool;
    private final Clock clock;
    private final Map<String, Prefetched> byUid = new ConcurrentHashMap<>();

    ClaimPrefetcher(Source source, Supplier<List<PendingPod>> pending, KubeletPods kubelet, String pool, Clock clock) {
        this.source = source;
        this.pending = pending;
        this.kubelet = kubelet;
        this.pool = pool;
        this.clock = clock;
    }

    /** A failure costs only time. */
    void fetch(PendingPod pod) {
        byUid.values().removeIf(earlier -> earlier.expiry().hasPassed());
        try {
            for (String name : pod.claims()) {
                Deadline expiry = Deadline.after(LIFETIME, clock);
                Set<String> folders = kubelet.uids();
                Claim claim = source.read(pod.namespace(), name);
                if (claim != null && AllocationParser.isAllocatedHere(claim.owner(), claim, pool)) {
                    byUid.put(claim.getMetadata().getUid(), new Prefetched(claim, folders, expiry));
                }
            }
        } catch (ClaimException | IOException e) {
            LOG.debug("the claims of pod {} are left to the kubelet's call: {}", pod.uid(), e.toString());
        }
    }

    /** Gives a claim out only once, so that a call which the kubelet repeats reads it afresh. */
    Optional<Claim> take(Owner owner) {
        return Optional.ofNullable(byUid.remove(owner.uid()))
                .filter(prefetched -> !prefetched.expiry().hasPassed() && hasSamePods(prefetched, owner))
                .map(Prefetched::claim);
    }

    private boolean hasSamePods(Prefetched prefetched, Owner owner) {
        Set<String> unseen;
        try {
            unseen = new HashSet<>(kubelet.uids());
        } catch (IOException e) {
            return false;
        }
        unseen.removeAll(prefetched.folders());
        Set<String> users = new HashSet<>();
        for (PendingPod pod : pending.get()) {
            unseen.remove(pod.uid());
            if (pod.namespace().equals(owner.namespace()) && pod.claims().contains(owner.name())) {
                users.add(pod.uid());
            }
        }
        Set<String> reservedFor = prefetched.claim().consumers().stream()
                .map(ResourceClaimConsumerReference::getUid)
                .collect(toSet());
        return unseen.isEmpty() && !users.isEmpty() && users.equals(reservedFor);
    }
}
