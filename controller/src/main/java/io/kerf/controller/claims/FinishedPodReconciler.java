package io.kerf.controller.claims;

import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.dsl.base.PatchContext;
import io.fabric8.kubernetes.client.dsl.base.PatchType;
import io.kerf.controller.cache.ClaimCache;
import io.kerf.controller.cache.Live;
import io.kerf.controller.cache.NodeReconciler;
import io.kerf.controller.scheduler.Features;
import io.kerf.controller.scheduler.SchedulerQuirk;
import io.kerf.controller.snapshot.AllocatedClaim;
import io.kerf.controller.snapshot.NodeSnapshot;
import io.kerf.kube.resource.Claim;
import io.kerf.kube.runtime.PerformsIo;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * On 1.34, a pod that asked by resource name keeps its devices after it has finished, for as long as the Pod object
 * exists (kubernetes/kubernetes#134312). This deletes its claim, as later versions do.
 *
 * <p>It needs no watch on all pods: only a claim that its node does not hold can be a finished pod's.
 */
@PerformsIo
public final class FinishedPodReconciler implements NodeReconciler {
    private static final Logger LOG = LoggerFactory.getLogger(FinishedPodReconciler.class);
    private static final Set<String> FINISHED = Set.of("Succeeded", "Failed");

    /** The kubelet releases a claim shortly before it reports the pod's end. */
    private static final Duration RECHECK = Duration.ofSeconds(1);

    private final KubernetesClient client;
    private final Live<Features> features;

    public FinishedPodReconciler(KubernetesClient client, Live<Features> features) {
        this.client = client;
        this.features = features;
    }

    @Override
    public Duration delay() {
        return RECHECK;
    }

    @Override
    public Optional<Duration> reconcile(NodeSnapshot node) {
        if (!features.get().has(SchedulerQuirk.FINISHED_PODS_KEEP_CLAIMS)) {
            return Optional.empty();
        }
        List<Duration> rechecks = new ArrayList<>();
        for (AllocatedClaim claim : node.claims()) {
            if (claim.isForExtendedResources() && !node.isPrepared(claim)) {
                freeIfFinished(claim.object()).ifPresent(rechecks::add);
            }
        }
        return rechecks.stream().min(Comparator.naturalOrder());
    }

    /** Returns when to look again. */
    private Optional<Duration> freeIfFinished(Claim claim) {
        List<Pod> pods = ClaimCache.podsOf(client, claim);
        if (pods.isEmpty()) {
            return Optional.empty();
        }
        if (pods.stream().allMatch(pod -> FINISHED.contains(pod.getStatus().getPhase()))) {
            free(claim);
            return Optional.empty();
        }
        boolean stopping = pods.getFirst().getStatus().getPhase().equals("Running");
        return Optional.of(stopping ? RECHECK : RECHECK.multipliedBy(10));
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
