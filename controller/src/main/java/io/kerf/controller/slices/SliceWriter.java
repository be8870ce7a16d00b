package io.kerf.controller.slices;

import io.fabric8.kubernetes.api.model.resource.v1.ResourceSlice;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.kerf.kube.runtime.PerformsIo;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Makes one node's stored slices the wanted ones.
 *
 * <p>Describing a node's devices is most of the controller's work, and most events change nothing in them: the echo of
 * each write, a claim's status. So it remembers from what it last wrote each node, and does not start on the same again.
 */
@PerformsIo
final class SliceWriter {
    private static final Logger LOG = LoggerFactory.getLogger(SliceWriter.class);

    private final KubernetesClient client;
    private final Runnable probeFeatures;
    private final Consumer<ResourceSlice> written;
    private final Map<String, Settled> settled = new ConcurrentHashMap<>();

    /** @param versions the resource version of each slice, by its name */
    private record Settled(SliceInputs inputs, Map<String, String> versions) {}

    /** {@code written} gets the API server's answer to each create and update. */
    SliceWriter(KubernetesClient client, Runnable probeFeatures, Consumer<ResourceSlice> written) {
        this.client = client;
        this.probeFeatures = probeFeatures;
        this.written = written;
    }

    /** Whether these are the very slices that the last {@link #write} left, and it was given the same. */
    boolean isSettled(String node, SliceInputs inputs, List<ResourceSlice> stored) {
        Settled last = settled.get(node);
        return last != null
                && last.versions().equals(versions(stored))
                && last.inputs().isLike(inputs);
    }

    /** Never twice at once for one node. */
    void write(String node, SliceInputs inputs, List<ResourceSlice> stored, boolean mayCreate) {
        settled.remove(node);
        PoolUpdate update = inputs.update(node, stored);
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
            settled.put(node, new Settled(inputs, versions));
        }
    }

    /** Returns the version of the slice that was kept. */
    private String verify(ResourceSlice sent, ResourceSlice kept) {
        if (!SliceDigest.of(sent).equals(SliceDigest.of(SliceDigest.reduce(kept)))) {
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
