package io.kerf.controller.eviction;

import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.resource.v1.DeviceToleration;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.kerf.api.device.DeviceName;
import io.kerf.controller.cache.ClaimCache;
import io.kerf.controller.cache.Live;
import io.kerf.controller.cache.NodeReconciler;
import io.kerf.controller.scheduler.Features;
import io.kerf.controller.scheduler.SchedulerQuirk;
import io.kerf.controller.snapshot.AllocatedClaim;
import io.kerf.controller.snapshot.Gpu;
import io.kerf.controller.snapshot.NodeSnapshot;
import io.kerf.controller.snapshot.TaintRule;
import io.kerf.kube.runtime.PerformsIo;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/**
 * Evicts the pods on devices with a NoExecute taint that Kubernetes overlooks: in some releases those that asked by resource
 * name, and always those whose shared device is out of service, and so in no slice.
 */
@PerformsIo
public final class DeviceTaintReconciler implements NodeReconciler {
    private static final String REASON = "DeviceTainted";
    private static final Duration RETRY = Duration.ofSeconds(5);

    private final KubernetesClient client;
    private final Live<Features> features;
    private final Evictor evictor;
    private final InstantSource clock;

    public DeviceTaintReconciler(
            KubernetesClient client, Live<Features> features, Evictor evictor, InstantSource clock) {
        this.client = client;
        this.features = features;
        this.evictor = evictor;
        this.clock = clock;
    }

    @Override
    public Optional<Duration> reconcile(NodeSnapshot node) {
        Instant now = clock.instant();
        List<Duration> retries = new ArrayList<>();
        for (AllocatedClaim claim : node.claims()) {
            firstToEvict(node, claim)
                    .flatMap(rule -> rule.timeAdded().isAfter(now)
                            ? Optional.of(Duration.between(now, rule.timeAdded()))
                            : evict(claim, rule))
                    .ifPresent(retries::add);
        }
        return retries.stream().min(Comparator.naturalOrder());
    }

    private Optional<TaintRule> firstToEvict(NodeSnapshot node, AllocatedClaim claim) {
        return claim.usages().stream()
                .flatMap(usage -> node.gpus().stream()
                        .filter(gpu -> gpu.address().equals(usage.hardware().card()))
                        .flatMap(gpu -> gpu.taints(usage.device()).stream()
                                .filter(rule -> rule.taint().evicts() && isOverlooked(claim, gpu, usage.device())))
                        .filter(rule -> !rule.taint().isToleratedBy(tolerations(claim, usage.device()))))
                .min(Comparator.comparing(TaintRule::timeAdded));
    }

    private boolean isOverlooked(AllocatedClaim claim, Gpu gpu, DeviceName device) {
        return device.strategy() == null
                ? claim.isForExtendedResources()
                        && features.get().has(SchedulerQuirk.NO_EXECUTE_SKIPS_EXTENDED_RESOURCES)
                : !gpu.availableDevices(features.get()).contains(device.hardware());
    }

    private static List<DeviceToleration> tolerations(AllocatedClaim claim, DeviceName device) {
        return claim.object().results().stream()
                .filter(result -> result.getDevice().equals(device.toString()))
                .flatMap(result -> result.getTolerations().stream())
                .toList();
    }

    /** Returns when to try again: for a pod that is still being bound, or whose disruption budget has refused. */
    private Optional<Duration> evict(AllocatedClaim claim, TaintRule rule) {
        String why = "its device is tainted by " + rule;
        boolean done = true;
        for (Pod pod : ClaimCache.podsOf(client, claim.object())) {
            if (pod.getSpec().getNodeName() == null) {
                done = false;
            } else if (!Evictor.isLeaving(pod)) {
                evictor.warn(pod, REASON, "evicting the pod, since " + why);
                done &= evictor.evict(pod, why);
            }
        }
        return done ? Optional.empty() : Optional.of(RETRY);
    }
}
