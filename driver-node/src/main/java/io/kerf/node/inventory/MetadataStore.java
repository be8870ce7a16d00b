package io.kerf.node.inventory;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static java.nio.file.StandardOpenOption.SYNC;
import static java.nio.file.StandardOpenOption.WRITE;

import com.fasterxml.jackson.annotation.JsonSetter;
import com.fasterxml.jackson.annotation.Nulls;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.ObjectMetaBuilder;
import io.fabric8.kubernetes.client.informers.ResourceEventHandler;
import io.kerf.api.DnsNames;
import io.kerf.api.Names;
import io.kerf.kube.v1alpha1.PhysicalGPU;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.json.JsonMapper;

/**
 * Keeps the labels and annotations that an administrator has put on each PhysicalGPU, so that one which is deleted
 * returns with its cordon and in its classes. Memory has the last word, so that a full disk loses none.
 */
final class MetadataStore implements ResourceEventHandler<PhysicalGPU> {
    private static final Logger LOG = LoggerFactory.getLogger(MetadataStore.class);
    private static final List<String> OWN_LABELS = List.of(Names.NODE_LABEL, Names.VENDOR_LABEL, Names.DEVICE_LABEL);
    private static final Added NOTHING = new Added(Map.of(), Map.of());

    /** The stored form. */
    record Added(
            @JsonSetter(nulls = Nulls.AS_EMPTY) Map<String, String> labels,
            @JsonSetter(nulls = Nulls.AS_EMPTY) Map<String, String> annotations) {}

    private final Path directory;
    private final Map<String, Added> byName = new HashMap<>();
    private final Set<String> unsaved = new HashSet<>();

    MetadataStore(Path directory) {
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
        var added = new Added(labels, new HashMap<>(seen.getAnnotations()));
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
    synchronized void flush() throws IOException {
        for (String name : List.copyOf(unsaved)) {
            write(name, byName.getOrDefault(name, NOTHING));
            unsaved.remove(name);
        }
    }

    /** The metadata with which to create the object. */
    synchronized ObjectMetaBuilder restore(String name) {
        Added added = byName.computeIfAbsent(name, this::read);
        return new ObjectMetaBuilder().withName(name).withLabels(added.labels()).withAnnotations(added.annotations());
    }

    private Added read(String name) {
        try {
            return JsonMapper.shared().readValue(Files.readAllBytes(file(name)), Added.class);
        } catch (NoSuchFileException nothingWasAdded) {
            return NOTHING;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        } catch (JacksonException e) {
            LOG.warn("{} is damaged, so PhysicalGPU {} returns cordoned: {}", file(name), name, e.getMessage());
            return new Added(Map.of(Names.CORDON_LABEL, "true"), Map.of());
        }
    }

    private void write(String name, Added added) throws IOException {
        if (added.equals(NOTHING)) {
            Files.deleteIfExists(file(name));
            return;
        }
        // Two instances write during an upgrade.
        Path draft = Files.createTempFile(Files.createDirectories(directory), null, null);
        try {
            Files.write(draft, JsonMapper.shared().writeValueAsBytes(added), WRITE, SYNC);
            Files.move(draft, file(name), ATOMIC_MOVE);
        } finally {
            Files.deleteIfExists(draft);
        }
    }

    // An object's name may be as long as a file's.
    private Path file(String name) {
        return directory.resolve(DnsNames.labelValue(name) + ".json");
    }
}
