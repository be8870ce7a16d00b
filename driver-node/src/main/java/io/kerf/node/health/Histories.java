package io.kerf.node.health;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;

import io.kerf.api.adapter.Fault;
import io.kerf.api.device.PciAddress;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.json.JsonMapper;

/**
 * Keeps each sick GPU's history in a file, so that a restart forgets no fault. Memory has the last word, so that a full
 * disk hides none. Nothing is synced, since a loss of power ends the epoch anyway.
 */
final class Histories {
    private static final Logger LOG = LoggerFactory.getLogger(Histories.class);

    private final Path directory;
    private final Map<PciAddress, History> known = new ConcurrentHashMap<>();
    private final Set<PciAddress> unsaved = ConcurrentHashMap.newKeySet();

    Histories(Path directory) {
        this.directory = directory;
    }

    History get(PciAddress card, String epoch, Instant now) {
        return known.computeIfAbsent(card, _ -> read(card, epoch, now));
    }

    /** Only a sick GPU has a file, so one that cannot be read still tells that much. */
    private History read(PciAddress card, String epoch, Instant now) {
        try {
            return Optional.ofNullable(
                            JsonMapper.shared().readValue(Files.readAllBytes(file(card, ".json")), History.class))
                    .orElseThrow(() -> new IOException("it holds null"));
        } catch (NoSuchFileException well) {
            return History.blank(epoch);
        } catch (IOException | JacksonException e) {
            LOG.warn("cannot read {}: {}", file(card, ".json"), e.toString());
            Fault lost = Fault.ofCard("EarlierFault", "the GPU had a fault whose record cannot be read");
            unsaved.add(card);
            return History.blank(epoch).struckBy(Files.exists(file(card, ".json")) ? List.of(lost) : List.of(), now);
        }
    }

    void put(PciAddress card, History history) {
        if (history.equals(known.put(card, history)) && !unsaved.contains(card)) {
            return;
        }
        try {
            write(card, history);
            unsaved.remove(card);
        } catch (IOException e) {
            if (unsaved.add(card)) {
                LOG.warn("cannot store the faults of GPU {}, and will keep trying: {}", card, e.toString());
            }
        }
    }

    private void write(PciAddress card, History history) throws IOException {
        if (history.entries().isEmpty()) {
            Files.deleteIfExists(file(card, ".json"));
            return;
        }
        Files.createDirectories(directory);
        Path draft = Files.write(file(card, ".tmp"), JsonMapper.shared().writeValueAsBytes(history));
        Files.move(draft, file(card, ".json"), ATOMIC_MOVE);
    }

    private Path file(PciAddress card, String suffix) {
        return directory.resolve(card.dashed() + suffix);
    }
}
