package io.kerf.controller.slices;

import io.fabric8.kubernetes.api.model.OwnerReference;
import io.fabric8.kubernetes.api.model.resource.v1.ResourceSlice;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.kerf.controller.gpuclass.Catalog;
import io.kerf.controller.slices.SliceLayout.Content;
import io.kerf.controller.snapshot.Gpu;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Makes one node's stored slices the wanted ones.
 *
 * <p>Describing a node's devices is most of the controller's work, and most events change nothing in them: the echo of
 * each write, a claim's status. So it remembers from what it last wrote each node, and does not start on the same again.
 */
final class SliceWriter {
    private static final Logger LOG = LoggerFactory.getLogger(SliceWriter.class);

    private final KubernetesClient client;
    private final Runnable probeFeatures;
    private final Consumer<ResourceSlice> written;
    private final Map<String, Settled> settled = new ConcurrentHashMap<>();

    /** All that decides a node's slices, apart from the stored ones. */
    record Basis(List<Gpu> cards, Occupancy occupancy, Catalog catalog) {
        // Each GPU that joins the fleet makes a new catalog, which seldom means anything to another node.
        boolean isLike(Basis other) {
            return cards.equals(other.cards)
                    && occupancy.equals(other.occupancy)
                    && catalog.publishesLike(other.catalog);
        }
    }

    /** @param versions the resource version of each slice, by its name */
    private record Settled(Basis basis, Map<String, String> versions) {}

    /** {@code written} gets the API server's answer to each create and update. */
    SliceWriter(KubernetesClient client, Runnable probeFeatures, Consumer<ResourceSlice> written) {
        this.client = client;
        this.probeFeatures = probeFeatures;
        this.written = written;
    }

    /** Whether these are the very slices that the last {@link #write} left, and it was given the same. */
    boolean isSettled(String node, Basis basis, List<ResourceSlice> stored) {
        Settled last = settled.get(node);
        return last != null
                && last.versions().equals(versions(stored))
                && last.basis().isLike(basis);
    }

    /** Never twice at once for one node. */
    void write(String node, Basis basis, List<ResourceSlice> stored, boolean mayCreate) {
        settled.remove(node);
        PoolUpdate update = plan(node, basis, stored);
        Map<String, String> versions = versions(stored);
        for (ResourceSlice slice : update.deletes()) {
            client.resources(ResourceSlice.class).withName(name(slice)).delete();
            versions.remove(name(slice));
            LOG.info("Deleted ResourceSlice {}", name(slice));
        }
        for (ResourceSlice slice : update.updates()) {
            versions.put(name(slice), verify(slice, client.resource(slice).update()));
            LOG.debug("Updated ResourceSlice {}", name(slice));
        }
        if (!mayCreate && !update.creates().isEmpty()) {
            return;
        }
        for (ResourceSlice slice : update.creates()) {
            versions.put(name(slice), verify(slice, client.resource(slice).create()));
            LOG.info("Created ResourceSlice {}", name(slice));
        }
        if (!versions.isEmpty()) {
            settled.put(node, new Settled(basis, versions));
        }
    }

    private static PoolUpdate plan(String node, Basis basis, List<ResourceSlice> stored) {
        List<Content> wanted =
                SliceLayout.arrange(basis.cards(), basis.occupancy(), GpuOrder.of(stored), basis.catalog());
        List<OwnerReference> owners = basis.cards().stream()
                .flatMap(gpu -> Stream.ofNullable(gpu.owner()))
                .limit(1)
                .toList();
        return PoolUpdate.plan(node, owners, wanted, stored);
    }

    /** Returns the version of the slice that was kept. */
    private String verify(ResourceSlice sent, ResourceSlice kept) {
        if (!SliceCache.digest(sent).equals(SliceCache.digest(SliceCache.reduce(kept)))) {
            probeFeatures.run();
            throw new IllegalStateException(
                    "the API server changed ResourceSlice %s; a feature gate may have gone off".formatted(name(sent)));
        }
        written.accept(kept);
        return kept.getMetadata().getResourceVersion();
    }

    private static Map<String, String> versions(List<ResourceSlice> slices) {
        Map<String, String> versions = new HashMap<>();
        slices.forEach(slice -> versions.put(name(slice), slice.getMetadata().getResourceVersion()));
        return versions;
    }

    private static String name(ResourceSlice slice) {
        return slice.getMetadata().getName();
    }
}
