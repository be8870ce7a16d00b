package io.kerf.controller.capacity;

import io.kerf.controller.cache.ClaimCache;
import io.kerf.controller.cache.GpuCache;
import io.kerf.controller.cache.Live;
import io.kerf.controller.cache.NodeAgentCache;
import io.kerf.controller.cache.NodeCache;
import io.kerf.controller.gpuclass.Catalog;
import io.kerf.controller.gpuclass.Count;
import io.kerf.controller.snapshot.Gpu;
import io.kerf.controller.snapshot.UnavailableReason;
import io.kerf.kube.runtime.WorkQueue;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;

/** Keeps each node's {@link NodeAvailability} current, recounting only the node on which something changed. Runs in the leader. */
public final class CapacityCache {
    /** The totals follow no faster than this, however many pods come and go. */
    private static final Duration TOTALS_PAUSE = Duration.ofSeconds(3);

    private static final String TOTALS = "totals";

    private final GpuCache fleet;
    private final ClaimCache claims;
    private final Live<Catalog> catalog;
    private final NodeAgentCache plugins;
    private final NodeCache nodes;
    private final CapacityTotals tally = new CapacityTotals();
    private final Live<Map<String, Count>> totals = new Live<>(Map.of());
    private final List<Runnable> listeners = new CopyOnWriteArrayList<>();
    private final WorkQueue recounts = new WorkQueue("stock", 1, this::recount);
    private final WorkQueue sums = new WorkQueue(TOTALS, 1, _ -> sum());

    public CapacityCache(
            GpuCache fleet, ClaimCache claims, Live<Catalog> catalog, NodeAgentCache plugins, NodeCache nodes) {
        this.fleet = fleet;
        this.claims = claims;
        this.catalog = catalog;
        this.plugins = plugins;
        this.nodes = nodes;
    }

    /** Returns once every node is counted. All that it was given must have started. */
    public void start() {
        fleet.nodes().forEach(this::recount);
        sum();
        catalog.onChange((before, after) -> {
            if (!before.publishesLike(after) || !Set.copyOf(before.offers()).equals(Set.copyOf(after.offers()))) {
                fleet.nodes().forEach(recounts::add);
                sums.addAfter(TOTALS, TOTALS_PAUSE);
            }
        });
        fleet.onChange(recounts::add);
        plugins.onChange(recounts::add);
        nodes.onSchedulabilityChange(recounts::add);
        claims.onChange(pool -> fleet.nodeOf(pool).ifPresent(recounts::add));
    }

    public List<NodeAvailability> nodes() {
        return tally.nodes();
    }

    /** By the name of the offer. */
    public Live<Map<String, Count>> totals() {
        return totals;
    }

    /** The listener is told after each recount, and must return quickly. */
    public void onChange(Runnable listener) {
        listeners.add(listener);
    }

    private void recount(String node) {
        List<Gpu> cards = fleet.on(node);
        Map<String, UnavailableReason> outages = new HashMap<>(fleet.outagesOn(node));
        if (!plugins.isReadyOn(node)) {
            cards.forEach(gpu -> outages.putIfAbsent(gpu.name(), UnavailableReason.NO_PLUGIN));
        }
        if (cards.isEmpty() && outages.isEmpty()) {
            tally.remove(node);
        } else {
            List<Taken> taken = claims.on(node).stream()
                    .flatMap(claim -> Taken.by(claim).stream())
                    .toList();
            NodeAvailability stock = NodeAvailability.of(node, cards, outages, taken, catalog.get());
            tally.put(nodes.takesPods(node) ? stock : stock.takingNoPods());
        }
        sums.addAfter(TOTALS, TOTALS_PAUSE);
        listeners.forEach(Runnable::run);
    }

    private void sum() {
        totals.set(tally.totals(catalog.get()));
    }
}
