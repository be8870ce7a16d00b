package io.kerf.node.hardware;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static java.util.Objects.requireNonNull;

import io.kerf.api.device.PciAddress;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.json.JsonMapper;

/** Keeps a file for each GPU that was too busy to switch its mode, so that a restart does not offer the switch again. */
final class BusyCards {
    private static final Logger LOG = LoggerFactory.getLogger(BusyCards.class);

    private final Path directory;

    /** @param trialFrom whether the GPU was partitioned before a trial that may not have put it back */
    record Entry(String message, @Nullable Boolean trialFrom) {
        Entry {
            requireNonNull(message, "message");
        }
    }

    BusyCards(Path directory) {
        this.directory = directory;
    }

    Optional<Entry> read(PciAddress card) {
        Path file = file(card, ".json");
        try {
            return Files.exists(file)
                    ? Optional.ofNullable(JsonMapper.shared().readValue(Files.readAllBytes(file), Entry.class))
                    : Optional.empty();
        } catch (IOException | JacksonException e) {
            return Optional.of(
                    new Entry("the GPU refused a switch earlier, and %s cannot be read".formatted(file), null));
        }
    }

    /** False if it is not stored. */
    boolean write(PciAddress card, Entry entry) {
        try {
            Files.createDirectories(directory);
            Path partial =
                    Files.write(file(card, ".partial"), JsonMapper.shared().writeValueAsBytes(entry));
            Files.move(partial, file(card, ".json"), ATOMIC_MOVE);
            return true;
        } catch (IOException e) {
            LOG.warn("cannot store that GPU {} is busy: {}", card, e.toString());
            return false;
        }
    }

    void delete(PciAddress card) {
        try {
            Files.deleteIfExists(file(card, ".json"));
        } catch (IOException e) {
            LOG.warn("cannot store that GPU {} is no longer busy: {}", card, e.toString());
        }
    }

    private Path file(PciAddress card, String suffix) {
        return directory.resolve(card.dashed() + suffix);
    }
}
