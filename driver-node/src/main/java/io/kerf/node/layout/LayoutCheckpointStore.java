package io.kerf.node.layout;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static java.nio.file.StandardOpenOption.READ;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import tools.jackson.core.JacksonException;

/** The journal on disk. Nothing is cached, because two instances share it during an upgrade. */
final class LayoutCheckpointStore {
    private static final Logger LOG = LoggerFactory.getLogger(LayoutCheckpointStore.class);

    private final Path file;
    private volatile boolean warned;

    LayoutCheckpointStore(Path state) {
        this.file = state.resolve("layout.json");
    }

    /** A damaged file, or a later release's, counts as none. That is safe: a label that is older than the checkpoint destroys nothing. */
    LayoutCheckpoint read() throws IOException {
        try {
            return LayoutCheckpointJson.read(Files.readAllBytes(file));
        } catch (NoSuchFileException e) {
            return LayoutCheckpoint.EMPTY;
        } catch (JacksonException | IllegalArgumentException e) {
            if (!warned) {
                warned = true;
                LOG.error("{} cannot be read, so the layout is checked afresh: {}", file, e.getMessage());
            }
            return LayoutCheckpoint.EMPTY;
        }
    }

    /** Returns the checkpoint, once it would survive a loss of power. */
    LayoutCheckpoint save(LayoutCheckpoint checkpoint) throws IOException {
        if (!checkpoint.equals(read())) {
            Path folder = Files.createDirectories(requireNonNull(file.getParent()));
            Path draft = Files.write(folder.resolve("layout.tmp"), LayoutCheckpointJson.write(checkpoint));
            sync(draft);
            Files.move(draft, file, ATOMIC_MOVE);
            sync(folder);
        }
        return checkpoint;
    }

    private static void sync(Path path) throws IOException {
        try (FileChannel channel = FileChannel.open(path, READ)) {
            channel.force(true);
        }
    }
}
