package io.kerf.controller.slices;

import io.fabric8.kubernetes.api.model.resource.v1.ResourceSlice;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.kerf.controller.cache.Live;
import io.kerf.controller.cache.NodeReconciler;
import io.kerf.controller.cache.PendingPods;
import io.kerf.controller.cache.SnapshotCache;
import io.kerf.controller.gpuclass.Catalog;
import io.kerf.controller.sharegate.BindingConditionWriter;
import io.kerf.controller.snapshot.NodeSnapshot;
import io.kerf.controller.snapshot.PartitionableNodes;
import io.kerf.kube.runtime.PerformsIo;
import io.kerf.kube.runtime.WorkQueue;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;

/** Keeps each node's ResourceSlices true to its GPUs and claims, and then answers its waiting shares. */
@PerformsIo
public final class SlicePublisher implements NodeReconciler {
    private static final int WORKERS = 4;

    /** A watch that starts afresh tells nothing of a slice that was created and deleted meanwhile. */
    private static final Duration UNTIL_WATCHED = Duration.ofSeconds(5);

    /** A pod's nomination ends with its binding, which the watch on pods may bring before that on claims does. */
    private static final Duration UNTIL_CLAIM_SEEN = Duration.ofSeconds(1);

    private final Live<Catalog> catalog;
    private final Live<PartitionableNodes> partitionable;
    private final PendingPods pods;
    private final SliceCache stored;
    private final SliceWriter writer;
    private final BindingConditionWriter bindingConditions;
    private final Map<String, SlicePlan.Clocks> clocks = new ConcurrentHashMap<>();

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
        pods.onNominationChange(node -> queue.addAfter(node, UNTIL_CLAIM_SEEN));
        // For a change that came between the first plans and its listener.
        snapshots.nodes().forEach(queue::add);
    }

    @Override
    public Optional<Duration> reconcile(NodeSnapshot node) {
        String name = node.name();
        Instant now = Instant.now();
        List<ResourceSlice> slices = stored.on(name);
        var scheduling = Scheduling.of(node, partitionable.get(), pods.nominatedTo(name));
        SlicePlan plan = SlicePlan.of(
                node, catalog.get(), scheduling, slices, clocks.getOrDefault(name, SlicePlan.Clocks.EMPTY), now);

        if (!writer.isSettled(name, plan.inputs(), slices)) {
            // A kubelet deletes the slices of a plugin that is gone, to keep pods away. That must not be undone.
            writer.write(name, plan.inputs(), slices, node.status().agentReady());
        }
        SlicePlan.Clocks published = plan.publishedAt(Instant.now());
        clocks.compute(name, (_, _) -> published.equals(SlicePlan.Clocks.EMPTY) ? null : published);

        bindingConditions.write(plan.shares(), node.claims());
        return published
                .untilNextChange(now)
                .or(() -> Optional.of(UNTIL_WATCHED).filter(_ -> stored.awaitsWatchOn(name)));
    }
}
