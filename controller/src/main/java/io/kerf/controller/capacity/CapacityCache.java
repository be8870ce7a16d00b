package io.kerf.controller.capacity;

import io.kerf.controller.cache.Live;
import io.kerf.controller.cache.NodeReconciler;
import io.kerf.controller.cache.SnapshotCache;
import io.kerf.controller.gpuclass.Catalog;
import io.kerf.controller.gpuclass.Count;
import io.kerf.controller.snapshot.NodeSnapshot;
import io.kerf.kube.runtime.PerformsIo;
import io.kerf.kube.runtime.WorkQueue;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;

/** Keeps each node's {@link NodeAvailability} current, recounting only the node on which something changed. */
@PerformsIo
public final class CapacityCache implements NodeReconciler {
    /** The totals follow no faster than this, however many pods come and go. */
    private static final Duration TOTALS_PAUSE = Duration.ofSeconds(3);

    private static final String TOTALS = "totals";

    private final Live<Catalog> catalog;
    private final CapacityTotals counted = new CapacityTotals();
    private final Live<Map<String, Count>> totals = new Live<>(Map.of());
    private final List<Consumer<String>> listeners = new CopyOnWriteArrayList<>();
    private final WorkQueue sums = new WorkQueue(TOTALS, 1, _ -> sum());

    private record Inputs(NodeSnapshot node, Catalog catalog) {}

    public CapacityCache(Live<Catalog> catalog) {
        this.catalog = catalog;
    }

    /** Returns once every node is counted. */
    public void start(SnapshotCache snapshots) {
        Set<String> first = snapshots.nodes();
        Map<String, Inputs> firstCounted = new ConcurrentHashMap<>();
        for (String name : first) {
            var inputs = new Inputs(snapshots.get(name), catalog.get());
            count(inputs);
            firstCounted.put(name, inputs);
        }
        sum();
        // The queue begins with every node, of which few have changed since.
        WorkQueue recounts = snapshots.run("stock", 1, node -> {
            Inputs before = firstCounted.remove(node.name());
            boolean isCounted =
                    before != null && before.node().equals(node) && countAlike(before.catalog(), catalog.get());
            return isCounted ? Optional.empty() : reconcile(node);
        });
        catalog.onChange((before, after) -> {
            if (!countAlike(before, after)) {
                snapshots.nodes().forEach(recounts::add);
                sums.addAfter(TOTALS, TOTALS_PAUSE);
            }
        });
        // One of them may have gone while they were counted.
        first.forEach(recounts::add);
    }

    private static boolean countAlike(Catalog one, Catalog other) {
        return one.publishesLike(other) && Set.copyOf(one.offers()).equals(Set.copyOf(other.offers()));
    }

    public List<NodeAvailability> nodes() {
        return counted.nodes();
    }

    public Optional<NodeAvailability> named(String node) {
        return counted.named(node);
    }

    /** By the name of the offer. */
    public Live<Map<String, Count>> totals() {
        return totals;
    }

    /** The listener is told after each recount, and must return quickly. */
    public void onChange(Runnable listener) {
        onNodeChange(_ -> listener.run());
    }

    /** The same, with the name of the node. */
    public void onNodeChange(Consumer<String> listener) {
        listeners.add(listener);
    }

    @Override
    public Optional<Duration> reconcile(NodeSnapshot node) {
        count(new Inputs(node, catalog.get()));
        return Optional.empty();
    }

    private void count(Inputs inputs) {
        NodeSnapshot node = inputs.node();
        if (node.inventory().isEmpty()) {
            counted.remove(node.name());
        } else {
            counted.put(NodeAvailability.of(node, inputs.catalog()));
        }
        sums.addAfter(TOTALS, TOTALS_PAUSE);
        listeners.forEach(listener -> listener.accept(node.name()));
    }

    private void sum() {
        totals.set(counted.totals(catalog.get()));
    }
}
