package io.kerf.controller.slices;

import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.api.model.resource.v1.ResourceSlice;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.kerf.controller.cache.GpuCache;
import io.kerf.controller.cache.Live;
import io.kerf.controller.cache.NodeCache;
import io.kerf.controller.gpuclass.Catalog;
import io.kerf.controller.snapshot.PartitionableNodes;
import io.kerf.kube.runtime.PerformsIo;
import io.kerf.kube.runtime.WorkQueue;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** Keeps the {@link TemplatePool}s for as long as some nodes show no placements. */
@PerformsIo
public final class TemplatePublisher {
    private static final String KEY = "templates";

    /** A round goes over the fleet, and the autoscaler looks only every ten seconds. */
    private static final Duration PAUSE = Duration.ofSeconds(5);

    private final KubernetesClient client;
    private final SliceCache stored;
    private final GpuCache gpus;
    private final NodeCache nodes;
    private final Live<Catalog> catalog;
    private final Live<PartitionableNodes> partitionable;

    public TemplatePublisher(
            KubernetesClient client,
            SliceCache stored,
            GpuCache gpus,
            NodeCache nodes,
            Live<Catalog> catalog,
            Live<PartitionableNodes> partitionable) {
        this.client = client;
        this.stored = stored;
        this.gpus = gpus;
        this.nodes = nodes;
        this.catalog = catalog;
        this.partitionable = partitionable;
    }

    /** All that it was given must have started. */
    public void start() {
        var queue = new WorkQueue(KEY, 1, _ -> reconcile());
        Runnable later = () -> queue.addAfter(KEY, PAUSE);
        stored.onTemplateChange(later);
        nodes.onChange(later);
        catalog.onChange((_, _) -> later.run());
        partitionable.onChange((before, after) -> {
            if (before.all() != after.all()) {
                queue.add(KEY);
            }
        });
        queue.add(KEY);
    }

    private void reconcile() {
        Map<String, List<ResourceSlice>> unmatched = new HashMap<>(stored.templates().stream()
                .collect(
                        Collectors.groupingBy(slice -> slice.getSpec().getPool().getName())));
        List<TemplatePool> wanted =
                partitionable.get().all() ? List.of() : TemplatePool.of(nodes.all(), gpus::on, catalog.get());
        for (TemplatePool pool : wanted) {
            PoolUpdate update = pool.update(requireNonNullElse(unmatched.remove(pool.name()), List.of()));
            update.deletes().forEach(this::delete);
            update.updates().forEach(slice -> client.resource(slice).update());
            update.creates().forEach(slice -> client.resource(slice).create());
        }
        unmatched.values().forEach(slices -> slices.forEach(this::delete));
    }

    private void delete(ResourceSlice slice) {
        client.resources(ResourceSlice.class)
                .withName(slice.getMetadata().getName())
                .delete();
    }
}
