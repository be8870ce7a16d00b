package io.kerf.node.status;

import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.ObjectMetaBuilder;
import io.fabric8.kubernetes.client.informers.ResourceEventHandler;
import io.kerf.api.DnsNames;
import io.kerf.api.Names;
import io.kerf.kube.v1alpha1.PhysicalGPU;
import io.kerf.node.checkpoint.JsonFile;
import io.kerf.node.checkpoint.StoredMetadata;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps the labels and annotations that an administrator has put on each PhysicalGPU, so that one which is deleted
 * returns with its cordon and in its classes. Memory has the last word, so that a full disk loses none.
 */
final class MetadataStore implements ResourceEventHandler<PhysicalGPU> {
    private static final Logger LOG = LoggerFactory.getLogger(MetadataStore.class);
    private static final List<String> OWN_LABELS = List.of(Names.NODE_LABEL, Names.VENDOR_LABEL, Names.DEVICE_LABEL);
    private static final StoredMetadata NOTHING = new StoredMetadata(Map.of(), Map.of());

    private final Path directory;
    private final Map<String, StoredMetadata> byName = new HashMap<>();
    private final Set<String> unsaved = new HashSet<>();

    public MetadataStore(Path directory) {
        this.directory = directory;
    }

    @Override
    public void onAdd(PhysicalGPU gpu) {
        note(gpu.getMetadata());
    }

    @Override
    public void onUpdate(PhysicalGPU before, PhysicalGPU after) {
        note(after.getMetadata());
    }

    @Override
    public void onDelete(PhysicalGPU gpu, boolean finalStateUnknown) {
        note(gpu.getMetadata());
    }

    private synchronized void note(ObjectMeta seen) {
        var labels = new HashMap<>(seen.getLabels());
        labels.keySet().removeAll(OWN_LABELS);
        var added = new StoredMetadata(labels, new HashMap<>(seen.getAnnotations()));
        if (!added.equals(byName.put(seen.getName(), added))) {
            unsaved.add(seen.getName());
            try {
                flush();
            } catch (IOException e) {
                LOG.warn("cannot store the labels of {}, and will keep trying: {}", seen.getName(), e.toString());
            }
        }
    }

    /** Writes what could not be written before. */
    public synchronized void flush() throws IOException {
        for (String name : List.copyOf(unsaved)) {
            write(name, byName.getOrDefault(name, NOTHING));
            unsaved.remove(name);
        }
    }

    /** The metadata with which to create the object. */
    synchronized ObjectMetaBuilder restore(String name) {
        StoredMetadata added = byName.computeIfAbsent(name, this::read);
        return new ObjectMetaBuilder().withName(name).withLabels(added.labels()).withAnnotations(added.annotations());
    }

    private StoredMetadata read(String name) {
        try {
            return file(name).read().orElse(NOTHING);
        } catch (JsonFile.MalformedException e) {
            LOG.warn("PhysicalGPU {} returns cordoned, since {}", name, e.getMessage());
            return new StoredMetadata(Map.of(Names.CORDON_LABEL, "true"), Map.of());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private void write(String name, StoredMetadata added) throws IOException {
        if (added.equals(NOTHING)) {
            file(name).delete();
        } else {
            file(name).write(added);
        }
    }

    // An object's name may be as long as a file's.
    private JsonFile<StoredMetadata> file(String name) {
        return new JsonFile<>(directory.resolve(DnsNames.labelValue(name) + ".json"), StoredMetadata.class);
    }
}
