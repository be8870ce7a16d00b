package io.kerf.controller.slices;

import io.fabric8.kubernetes.api.model.resource.v1.ResourceSlice;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.kerf.controller.cache.ClaimCache;
import io.kerf.controller.cache.GpuCache;
import io.kerf.controller.cache.Live;
import io.kerf.controller.cache.NodeAgentCache;
import io.kerf.controller.gpuclass.Catalog;
import io.kerf.controller.sharegate.BindingConditionWriter;
import io.kerf.controller.sharegate.ShareAdmitter;
import io.kerf.controller.sharegate.ShareDecision;
import io.kerf.controller.sharegate.ShareGateClock;
import io.kerf.controller.snapshot.AllocatedClaim;
import io.kerf.controller.snapshot.Gpu;
import io.kerf.kube.resource.Claim;
import io.kerf.kube.runtime.WorkQueue;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** Keeps each node's ResourceSlices true to its GPUs and claims, and then answers its waiting shares. Runs in the leader. */
public final class SlicePublisher {
    private static final int WORKERS = 4;

    /** A watch that starts afresh tells nothing of a slice that was created and deleted meanwhile. */
    private static final Duration UNTIL_WATCHED = Duration.ofSeconds(5);

    private final GpuCache fleet;
    private final ClaimCache claims;
    private final Live<Catalog> catalog;
    private final SliceWriter writer;
    private final SliceCache stored;
    private final NodeAgentCache plugins;
    private final BindingConditionWriter answers;
    private final Map<String, ShareGateClock> clocks = new ConcurrentHashMap<>();
    private final Map<String, IdleClock> idleClocks = new ConcurrentHashMap<>();
    private final WorkQueue queue = new WorkQueue("slices", WORKERS, this::reconcile);

    public SlicePublisher(
            KubernetesClient client,
            String namespace,
            GpuCache fleet,
            ClaimCache claims,
            Live<Catalog> catalog,
            Runnable probeFeatures) {
        this.fleet = fleet;
        this.claims = claims;
        this.catalog = catalog;
        stored = new SliceCache(client);
        writer = new SliceWriter(client, probeFeatures, stored::wrote);
        answers = new BindingConditionWriter(client);
        plugins = new NodeAgentCache(client, namespace);
    }

    /** The fleet and the claims must have started. */
    public void start() {
        stored.start();
        plugins.start();
        // A listener is told of all that exists when it is added, so every node is reconciled once now.
        stored.onChange(queue::add);
        plugins.onChange(queue::add);
        fleet.onChange(queue::add);
        claims.onChange(pool -> fleet.nodeOf(pool).ifPresent(queue::add));
        catalog.onChange((before, after) -> {
            if (!before.publishesLike(after)) {
                fleet.nodes().forEach(queue::add);
            }
        });
    }

    /** Complete once this has started. */
    public NodeAgentCache plugins() {
        return plugins;
    }

    private void reconcile(String node) {
        List<Gpu> cards = fleet.on(node);
        List<Claim> allocated = claims.on(node);
        List<AllocatedClaim> tenants =
                allocated.stream().map(AllocatedClaim::of).toList();
        ShareGateClock clock = clocks.getOrDefault(node, ShareGateClock.EMPTY);
        Instant began = Instant.now();
        ShareDecision ruling = ShareAdmitter.decide(cards, tenants, clock.memory(began));

        List<ResourceSlice> slices = stored.on(node);
        var basis = new SliceWriter.Basis(
                cards, withJustFreed(node, Occupancy.of(tenants, ruling.fences()), began), catalog.get());
        if (cards.isEmpty()) {
            idleClocks.remove(node);
        }
        if (!writer.isSettled(node, basis, slices)) {
            // A kubelet deletes the slices of a plugin that is gone, to keep pods away. That must not be undone.
            writer.write(node, basis, slices, plugins.isReadyOn(node));
        }
        if (stored.awaitsWatchOn(node)) {
            queue.addAfter(node, UNTIL_WATCHED);
        }

        ShareGateClock published = clock.after(ruling.fences(), Instant.now());
        clocks.compute(node, (_, _) -> published.equals(ShareGateClock.EMPTY) ? null : published);
        published.untilNextSettles(began).ifPresent(delay -> queue.addAfter(node, delay));
        answers.give(ruling, allocated);
    }

    /** The node is looked at again when such a GPU will count as idle. */
    private Occupancy withJustFreed(String node, Occupancy occupancy, Instant now) {
        IdleClock clock = idleClocks.getOrDefault(node, IdleClock.EMPTY).after(occupancy, now);
        idleClocks.compute(node, (_, _) -> clock.equals(IdleClock.EMPTY) ? null : clock);
        clock.untilNextIdle(now).ifPresent(delay -> queue.addAfter(node, delay));
        return occupancy.withJustFreed(clock.justFreed());
    }
}
