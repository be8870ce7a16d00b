package io.kerf.controller.claims;

import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.dsl.base.PatchContext;
import io.fabric8.kubernetes.client.dsl.base.PatchType;
import io.kerf.controller.cache.ClaimCache;
import io.kerf.controller.cache.GpuCache;
import io.kerf.controller.cache.Live;
import io.kerf.controller.scheduler.Features;
import io.kerf.controller.scheduler.SchedulerQuirk;
import io.kerf.controller.snapshot.Gpu;
import io.kerf.kube.resource.Claim;
import io.kerf.kube.runtime.WorkQueue;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * On 1.34, a pod that asked by resource name keeps its devices after it has finished, for as long as the Pod object
 * exists (kubernetes/kubernetes#134312). This deletes its claim, as later versions do. Runs in the leader.
 *
 * <p>It needs no watch on all pods: only a claim that its node does not hold can be a finished pod's.
 */
public final class FinishedPodReconciler {
    private static final Logger LOG = LoggerFactory.getLogger(FinishedPodReconciler.class);
    private static final String MADE_BY_SCHEDULER = "resource.kubernetes.io/extended-resource-claim";
    private static final Set<String> FINISHED = Set.of("Succeeded", "Failed");

    /** The kubelet releases a claim shortly before it reports the pod's end. */
    private static final Duration RECHECK = Duration.ofSeconds(1);

    private final KubernetesClient client;
    private final GpuCache fleet;
    private final ClaimCache claims;
    private final Live<Features> features;
    private final WorkQueue queue = new WorkQueue("finished-pods", 2, this::reconcile);

    public FinishedPodReconciler(KubernetesClient client, GpuCache fleet, ClaimCache claims, Live<Features> features) {
        this.client = client;
        this.fleet = fleet;
        this.claims = claims;
        this.features = features;
    }

    public void start() {
        fleet.onChange(node -> queue.addAfter(node, RECHECK));
        claims.onChange(pool -> fleet.nodeOf(pool).ifPresent(node -> queue.addAfter(node, RECHECK)));
    }

    private void reconcile(String node) {
        if (!features.get().has(SchedulerQuirk.FINISHED_PODS_KEEP_CLAIMS)) {
            return;
        }
        Set<String> held = Gpu.claimsHeldOn(fleet.on(node));
        for (Claim claim : claims.on(node)) {
            if (claim.getMetadata().getAnnotations().containsKey(MADE_BY_SCHEDULER)
                    && !held.contains(claim.getMetadata().getUid())) {
                reclaim(node, claim, claims.podsOf(claim));
            }
        }
    }

    private void reclaim(String node, Claim claim, List<Pod> pods) {
        if (pods.isEmpty()) {
            return;
        }
        if (pods.stream().allMatch(pod -> FINISHED.contains(pod.getStatus().getPhase()))) {
            free(claim);
        } else {
            boolean stopping = pods.getFirst().getStatus().getPhase().equals("Running");
            queue.addAfter(node, stopping ? RECHECK : RECHECK.multipliedBy(10));
        }
    }

    /** After a deletion in the foreground, the pod waits for its claim to go, and the claim for its pod. */
    private void free(Claim claim) {
        if (claim.isMarkedForDeletion()) {
            String patch = "{\"metadata\": {\"uid\": \"%s\"}, \"status\": {\"reservedFor\": null}}"
                    .formatted(claim.getMetadata().getUid());
            client.resource(claim).subresource("status").patch(PatchContext.of(PatchType.JSON_MERGE), patch);
            LOG.info("claim {}: no longer reserved, since its pod has finished", claim);
        } else {
            client.resource(claim).delete();
            LOG.info("claim {}: deleted, since its pod has finished", claim);
        }
    }
}
