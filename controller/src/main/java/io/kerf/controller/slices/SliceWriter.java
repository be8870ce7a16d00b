package io.kerf.controller.slices;

import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.resource.v1.ResourceSlice;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.kerf.kube.runtime.PerformsIo;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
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

    private final SliceClient client;
    private final Runnable probeFeatures;
    private final Consumer<ResourceSlice> written;
    private final Map<String, Settled> settled = new ConcurrentHashMap<>();

    /** @param versions of each slice, by its name */
    private record Settled(SliceInputs inputs, Map<String, Version> versions) {}

    private record Version(String resourceVersion, String digest) {
        static Version of(ResourceSlice slice) {
            return new Version(slice.getMetadata().getResourceVersion(), SliceDigest.of(slice));
        }
    }

    /** {@code written} gets each slice that was created or updated, with its new metadata. */
    SliceWriter(KubernetesClient client, Runnable probeFeatures, Consumer<ResourceSlice> written) {
        this.client = new SliceClient(client);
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
        Optional.ofNullable(settled.remove(node)).ifPresent(last -> verify(last, stored));
        PoolUpdate update = inputs.update(node, stored);
        Map<String, Version> versions = versions(stored);
        for (ResourceSlice slice : update.deletes()) {
            client.delete(slice);
            versions.remove(name(slice));
            LOG.info("Deleted ResourceSlice {}", name(slice));
        }
        for (ResourceSlice slice : update.updates()) {
            versions.put(name(slice), remember(slice, client.update(slice)));
            LOG.debug("Updated ResourceSlice {}", name(slice));
        }
        if (!mayCreate && !update.creates().isEmpty()) {
            return;
        }
        for (ResourceSlice slice : update.creates()) {
            versions.put(name(slice), remember(slice, client.create(slice)));
            LOG.info("Created ResourceSlice {}", name(slice));
        }
        if (!versions.isEmpty()) {
            settled.put(node, new Settled(inputs, versions));
        }
    }

    private Version remember(ResourceSlice slice, ObjectMeta answer) {
        slice.setMetadata(answer);
        written.accept(SliceDigest.reduce(slice));
        return Version.of(slice);
    }

    /** The API server silently drops the fields of a gate that is off. */
    private void verify(Settled last, List<ResourceSlice> stored) {
        versions(stored).forEach((name, kept) -> {
            Version sent = last.versions().getOrDefault(name, kept);
            if (sent.resourceVersion().equals(kept.resourceVersion()) && !sent.equals(kept)) {
                probeFeatures.run();
                throw new IllegalStateException(
                        "the API server changed ResourceSlice %s; a feature gate may have gone off".formatted(name));
            }
        });
    }

    private static Map<String, Version> versions(List<ResourceSlice> slices) {
        Map<String, Version> versions = new HashMap<>();
        slices.forEach(slice -> versions.put(name(slice), Version.of(slice)));
        return versions;
    }

    private static String name(ResourceSlice slice) {
        return slice.getMetadata().getName();
    }
}
