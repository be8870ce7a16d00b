package io.kerf.controller.slices;

import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.resource.v1.ResourceSlice;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.kerf.controller.cache.Live;
import io.kerf.controller.cache.NodeReconciler;
import io.kerf.controller.cache.PendingPods;
import io.kerf.controller.cache.SnapshotCache;
import io.kerf.controller.gpuclass.Catalog;
import io.kerf.controller.scheduler.PodInfo;
import io.kerf.controller.sharegate.BindingConditionWriter;
import io.kerf.controller.sharegate.PendingAllocations;
import io.kerf.controller.sharegate.SchedulerActivity;
import io.kerf.controller.sharegate.UnboundPods;
import io.kerf.controller.snapshot.AllocatedClaim;
import io.kerf.controller.snapshot.HeldDevices;
import io.kerf.controller.snapshot.NodeSnapshot;
import io.kerf.controller.snapshot.PartitionableNodes;
import io.kerf.kube.runtime.PerformsIo;
import io.kerf.kube.runtime.WorkQueue;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** Keeps each node's ResourceSlices true to its GPUs and claims, and then answers its waiting shares. */
@PerformsIo
public final class SlicePublisher implements NodeReconciler {
    private static final int WORKERS = 4;

    /** A watch that starts afresh tells nothing of a slice that was created and deleted meanwhile. */
    private static final Duration UNTIL_WATCHED = Duration.ofSeconds(5);

    private final Live<Catalog> catalog;
    private final Live<PartitionableNodes> partitionable;
    private final PendingPods pods;
    private final SliceCache stored;
    private final SliceWriter writer;
    private final BindingConditionWriter bindingConditions;
    private final Map<String, SlicePlan.Clocks> clocks = new ConcurrentHashMap<>();
    private final Map<String, NominationClock> nominations = new ConcurrentHashMap<>();
    private final PendingAllocations pending = new PendingAllocations();
    private final UnboundPods unbound = new UnboundPods();
    private volatile Consumer<String> replan = _ -> {};

    public SlicePublisher(
            KubernetesClient client,
            SliceCache stored,
            Live<Catalog> catalog,
            Live<PartitionableNodes> partitionable,
            PendingPods pods,
            Runnable probeFeatures) {
        this.pods = pods;
        this.partitionable = partitionable;
        this.catalog = catalog;
        this.stored = stored;
        writer = new SliceWriter(client, probeFeatures, stored::wrote);
        bindingConditions = new BindingConditionWriter(client);
    }

    public void start(SnapshotCache snapshots) {
        WorkQueue queue = snapshots.run("slices", WORKERS, this);
        // A listener is told of all that exists when it is added, so the slices of a node that has gone are found too.
        stored.onChange(queue::add);
        catalog.onChange((before, after) -> {
            if (!before.publishesLike(after)) {
                snapshots.nodes().forEach(queue::add);
            }
        });
        partitionable.onChange((before, after) -> snapshots.nodes().stream()
                .filter(node -> before.contains(node) != after.contains(node))
                .forEach(queue::add));
        pods.onNominationChange(queue::add);
        pods.onChange(this::follow);
        replan = queue::add;
        // For a change that came between the first plans and its listener.
        snapshots.nodes().forEach(queue::add);
    }

    /** Takes an allocation that is not stored yet, and tells within seconds whether its devices are now open to it. */
    public boolean awaitOpen(String node, AllocatedClaim firstShares) {
        CompletableFuture<Boolean> opened = pending.add(node, firstShares, Instant.now());
        if (!opened.isDone()) {
            replan.accept(node);
            var _ = opened.completeOnTimeout(false, PendingAllocations.LONGEST_WAIT.toMillis(), TimeUnit.MILLISECONDS);
        }
        return opened.join();
    }

    /** Whether the node's slices have hidden what the hold says for long enough that the scheduler cannot allocate it. */
    public boolean hasSettled(String node, HeldDevices hold) {
        Instant now = Instant.now();
        boolean podInFlight = nominations
                .getOrDefault(node, NominationClock.EMPTY)
                .untilNextEnds(now)
                .isPresent();
        return clocks.getOrDefault(node, SlicePlan.Clocks.EMPTY).holds().hasSettled(hold, podInFlight, now);
    }

    @Override
    public Optional<Duration> reconcile(NodeSnapshot watchedNode) {
        String name = watchedNode.name();
        Instant now = Instant.now();
        NodeSnapshot node = pending.laidOver(watchedNode, now);
        List<ResourceSlice> slices = stored.on(name);
        NominationClock nominated =
                nominations.getOrDefault(name, NominationClock.EMPTY).after(node, pods.nominatedTo(name), now);
        nominations.compute(name, (_, _) -> nominated.equals(NominationClock.EMPTY) ? null : nominated);
        Optional<Duration> inFlight = nominated.untilNextEnds(now);
        var scheduling = new Scheduling(partitionable.get().contains(name), activity(name, inFlight.isPresent(), now));
        SlicePlan plan = SlicePlan.of(
                node, catalog.get(), scheduling, slices, clocks.getOrDefault(name, SlicePlan.Clocks.EMPTY), now);

        if (!writer.isSettled(name, plan.inputs(), slices)) {
            // A kubelet deletes the slices of a plugin that is gone, to keep pods away. That must not be undone.
            writer.write(name, plan.inputs(), slices, node.status().agentReady());
        }
        SlicePlan.Clocks published = plan.publishedAt(Instant.now());
        clocks.compute(name, (_, _) -> published.equals(SlicePlan.Clocks.EMPTY) ? null : published);

        bindingConditions.write(plan.shares(), watchedNode.claims());
        pending.answer(node, plan.shares());
        Optional<Duration> watched = Optional.of(UNTIL_WATCHED).filter(_ -> stored.awaitsWatchOn(name));
        return Stream.of(published.untilNextChange(now), inFlight, watched, pending.untilNextChange(name, now))
                .flatMap(Optional::stream)
                .min(Comparator.naturalOrder());
    }

    private SchedulerActivity activity(String node, boolean podInFlight, Instant now) {
        if (podInFlight) {
            return SchedulerActivity.POD_IN_FLIGHT;
        }
        Set<String> waiting = pending.podsOn(node);
        // While this watch lacks a slice, the scheduler's may too.
        return !waiting.isEmpty() && unbound.areExactly(waiting, now) && !stored.awaitsWatchOn(node)
                ? SchedulerActivity.QUIET
                : SchedulerActivity.BUSY;
    }

    /** Takes each version of a pod, since the cache may have lost by now one that was bound at once. */
    private void follow(Pod pod) {
        String uid = pod.getMetadata().getUid();
        if (PodInfo.mayWantDevices(pod) && pod.getSpec().getSchedulingGates().isEmpty()) {
            unbound.add(uid);
        }
        if (pods.current(pod).isEmpty()) {
            unbound.remove(uid, Instant.now());
        }
    }
}
