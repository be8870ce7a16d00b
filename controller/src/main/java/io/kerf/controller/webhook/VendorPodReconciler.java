package io.kerf.controller.webhook;

import io.fabric8.kubernetes.api.model.OwnerReference;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import io.kerf.controller.admission.pod.HamiNames;
import io.kerf.controller.admission.pod.PodSummary;
import io.kerf.controller.admission.pod.VendorRoute;
import io.kerf.controller.admission.quota.Quota;
import io.kerf.controller.cache.PendingPods;
import io.kerf.controller.eviction.Evictor;
import io.kerf.controller.gpuclass.VendorNames;
import io.kerf.kube.runtime.WorkQueue;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/**
 * Has a waiting pod made again if admission would now route it otherwise, as one that came before its node could serve
 * it. A pod's limits cannot be edited, so only a new pod can take the other route. Runs in the leader.
 */
final class VendorPodReconciler implements AutoCloseable {
    private static final String KEY = "all";
    private static final String REASON = "NeedsRecreation";

    /** Those that replace a pod which never started, and count no failure for it. */
    private static final Set<String> REPLACING_OWNERS = Set.of(
            "apps/v1 ReplicaSet",
            "apps/v1 StatefulSet",
            "apps/v1 DaemonSet",
            "batch/v1 Job",
            "v1 ReplicationController");

    /** Kueue would gate the new pod, and admission leaves a gated one as it is. */
    private static final String KUEUE_MANAGED = "kueue.x-k8s.io/managed";

    /** Gathers changes, and lets the other replica's caches catch up with the leader's. */
    private static final Duration PAUSE = Duration.ofSeconds(2);

    /** How long a replacement that is no better stays, so that an owner is never kept in a loop. */
    private static final Duration REST = Duration.ofMinutes(5);

    private static final Duration AFTER_REFUSAL = Duration.ofSeconds(15);

    private final PendingPods pods;
    private final Supplier<List<VendorRoute>> routes;
    private final Function<String, List<Quota>> quotas;
    private final Evictor evictor;
    private final InstantSource clock;
    private final WorkQueue queue = new WorkQueue("vendor-pods", 1, _ -> reconcile());
    private final KubernetesSerialization json = new KubernetesSerialization();
    private final Map<String, Eviction> lastByOwner = new HashMap<>();
    private Set<String> told = Set.of();

    /** The pods are those of the owner's that were waiting then, and so are no replacements. */
    private record Eviction(Instant time, Set<String> pods) {}

    VendorPodReconciler(
            PendingPods pods,
            Supplier<List<VendorRoute>> routes,
            Function<String, List<Quota>> quotas,
            Evictor evictor,
            InstantSource clock) {
        this.pods = pods;
        this.routes = routes;
        this.quotas = quotas;
        this.evictor = evictor;
        this.clock = clock;
    }

    /** The pods must have started. */
    void start(List<VendorNames> vendors) {
        pods.onChange(pod -> {
            if (vendors.stream().anyMatch(names -> waitsFor(names, pod))) {
                refresh();
            }
        });
    }

    /** To be called when a route may have changed. */
    void refresh() {
        queue.addAfter(KEY, PAUSE);
    }

    void reconcile() {
        List<VendorRoute> now = routes.get();
        lastByOwner.values().removeIf(last -> !last.time().plus(REST).isAfter(clock.instant()));
        List<Pod> misrouted = pods.all().stream()
                .filter(pod -> now.stream().anyMatch(route -> waitsFor(route.names(), pod) && isMisrouted(pod, route)))
                .toList();
        for (Pod pod : misrouted) {
            Optional<String> owner = replacingOwner(pod);
            if (owner.isPresent()) {
                evict(
                        pod,
                        lastByOwner.computeIfAbsent(
                                owner.get(),
                                _ -> new Eviction(
                                        clock.instant(),
                                        uids(misrouted.stream()
                                                .filter(each ->
                                                        replacingOwner(each).equals(owner))))));
            } else if (!told.contains(pod.getMetadata().getUid())) {
                evictor.warn(
                        pod,
                        REASON,
                        "Kerf would now send this pod to its GPUs another way, but can change only a new pod; create it again");
            }
        }
        told = uids(misrouted.stream());
    }

    private void evict(Pod pod, Eviction round) {
        String why =
                "Kerf would now send this pod to its GPUs another way; it is evicted, so that its owner makes a new one";
        if (!round.pods().contains(pod.getMetadata().getUid())) {
            queue.addAfter(KEY, REST);
        } else if (evictor.evictUnscheduled(pod, why)) {
            evictor.warn(pod, REASON, why);
        } else {
            queue.addAfter(KEY, AFTER_REFUSAL);
        }
    }

    private boolean isMisrouted(Pod pod, VendorRoute now) {
        return now.needsNewPod(
                PodSummary.parse(json.convertValue(pod, JsonNode.class)),
                quotas.apply(pod.getMetadata().getNamespace()));
    }

    /** Whether the scheduler has tried the pod, and it has a limit on one of the names. */
    private static boolean waitsFor(VendorNames names, Pod pod) {
        return !pod.isMarkedForDeletion()
                && pod.getSpec().getSchedulingGates().isEmpty()
                && pod.getStatus().getConditions().stream()
                        .anyMatch(each -> each.getType().equals("PodScheduled")
                                && each.getStatus().equals("False"))
                && Stream.concat(pod.getSpec().getInitContainers().stream(), pod.getSpec().getContainers().stream())
                        .flatMap(container -> container.getResources().getLimits().keySet().stream())
                        .anyMatch(new HamiNames(names)::coversWithVendors);
    }

    private static Optional<String> replacingOwner(Pod pod) {
        return pod.getMetadata().getOwnerReferences().stream()
                .filter(owner -> Boolean.TRUE.equals(owner.getController())
                        && REPLACING_OWNERS.contains(owner.getApiVersion() + " " + owner.getKind()))
                .filter(_ -> !pod.getMetadata().getLabels().containsKey(KUEUE_MANAGED))
                .map(OwnerReference::getUid)
                .findAny();
    }

    private static Set<String> uids(Stream<Pod> pods) {
        return pods.map(pod -> pod.getMetadata().getUid()).collect(Collectors.toSet());
    }

    @Override
    public void close() {
        queue.close();
    }
}
