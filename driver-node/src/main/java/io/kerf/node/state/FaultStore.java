package io.kerf.node.state;

import io.kerf.api.adapter.Fault;
import io.kerf.api.device.PciAddress;
import io.kerf.node.checkpoint.JsonFile;
import io.kerf.node.checkpoint.StoredFaults;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps each unhealthy GPU's history in a file, so that a restart forgets no fault. Memory has the last word, so that a full
 * disk hides none.
 */
final class FaultStore {
    private static final Logger LOG = LoggerFactory.getLogger(FaultStore.class);

    private final Path directory;
    private final Map<PciAddress, FaultHistory> known = new ConcurrentHashMap<>();
    private final Set<PciAddress> unsaved = ConcurrentHashMap.newKeySet();

    FaultStore(Path directory) {
        this.directory = directory;
    }

    FaultHistory get(PciAddress gpu, String epoch, Instant now) {
        return known.computeIfAbsent(gpu, _ -> read(gpu, epoch, now));
    }

    /** Only an unhealthy GPU has a file, so one that cannot be read still tells that much. */
    private FaultHistory read(PciAddress gpu, String epoch, Instant now) {
        try {
            return file(gpu).read().map(FaultStore::toModel).orElseGet(() -> FaultHistory.blank(epoch));
        } catch (IOException e) {
            LOG.warn("cannot read the faults of GPU {}: {}", gpu, e.toString());
            Fault lost = Fault.ofCard("EarlierFault", "the GPU had a fault whose record cannot be read");
            unsaved.add(gpu);
            return FaultHistory.blank(epoch).with(Files.exists(file(gpu).path()) ? List.of(lost) : List.of(), now);
        }
    }

    void put(PciAddress gpu, FaultHistory history) {
        if (history.equals(known.put(gpu, history)) && !unsaved.contains(gpu)) {
            return;
        }
        try {
            write(gpu, history);
            unsaved.remove(gpu);
        } catch (IOException e) {
            if (unsaved.add(gpu)) {
                LOG.warn("cannot store the faults of GPU {}, and will keep trying: {}", gpu, e.toString());
            }
        }
    }

    private void write(PciAddress gpu, FaultHistory history) throws IOException {
        if (history.entries().isEmpty()) {
            file(gpu).delete();
            return;
        }
        List<StoredFaults.Entry> entries = history.entries().stream()
                .map(entry -> new StoredFaults.Entry(
                        StoredFaults.Cause.of(entry.fault()), entry.lastStruck(), entry.recovering()))
                .toList();
        file(gpu).write(new StoredFaults(history.epoch(), entries));
    }

    private static FaultHistory toModel(StoredFaults stored) {
        return new FaultHistory(
                stored.epoch(),
                stored.entries().stream()
                        .map(entry ->
                                new FaultHistory.Entry(entry.fault().toModel(), entry.lastStruck(), entry.recovering()))
                        .toList());
    }

    private JsonFile<StoredFaults> file(PciAddress gpu) {
        return new JsonFile<>(directory.resolve(gpu.dashed() + ".json"), StoredFaults.class);
    }
}
