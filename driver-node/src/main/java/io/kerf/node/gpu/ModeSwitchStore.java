package io.kerf.node.gpu;

import io.kerf.api.device.PciAddress;
import io.kerf.node.checkpoint.JsonFile;
import io.kerf.node.checkpoint.StoredModeSwitch;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps a file for each GPU that was too busy to switch its mode, so that a restart does not offer the switch again. */
final class ModeSwitchStore {
    private static final Logger LOG = LoggerFactory.getLogger(ModeSwitchStore.class);

    private final Path directory;
    /** Every poll asks, and only this process writes. */
    private final Set<PciAddress> absent = ConcurrentHashMap.newKeySet();

    ModeSwitchStore(Path directory) {
        this.directory = directory;
    }

    Optional<StoredModeSwitch> read(PciAddress gpu) {
        try {
            Optional<StoredModeSwitch> stored =
                    absent.contains(gpu) ? Optional.empty() : file(gpu).read();
            if (stored.isEmpty()) {
                absent.add(gpu);
            }
            return stored;
        } catch (IOException e) {
            return Optional.of(new StoredModeSwitch(
                    "the GPU refused a switch earlier, and %s cannot be read"
                            .formatted(file(gpu).path()),
                    null));
        }
    }

    /** False if it is not stored. */
    boolean write(PciAddress gpu, StoredModeSwitch entry) {
        absent.remove(gpu);
        try {
            file(gpu).write(entry);
            return true;
        } catch (IOException e) {
            LOG.warn("cannot store that GPU {} is busy: {}", gpu, e.toString());
            return false;
        }
    }

    void delete(PciAddress gpu) {
        try {
            file(gpu).delete();
        } catch (IOException e) {
            LOG.warn("cannot store that GPU {} is no longer busy: {}", gpu, e.toString());
        }
    }

    private JsonFile<StoredModeSwitch> file(PciAddress gpu) {
        return new JsonFile<>(directory.resolve(gpu.dashed() + ".json"), StoredModeSwitch.class);
    }
}
