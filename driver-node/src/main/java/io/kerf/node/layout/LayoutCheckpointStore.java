package io.kerf.node.layout;

import io.kerf.node.checkpoint.AtomicFile;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import tools.jackson.core.JacksonException;

/** The checkpoint on disk, and in memory from its first use. Only the active instance may use it. */
final class LayoutCheckpointStore {
    private static final Logger LOG = LoggerFactory.getLogger(LayoutCheckpointStore.class);

    private final Path file;
    private volatile @Nullable LayoutCheckpoint known;
    private boolean closed;

    LayoutCheckpointStore(Path file) {
        this.file = file;
    }

    LayoutCheckpoint read() throws IOException {
        LayoutCheckpoint checkpoint = known;
        return checkpoint == null ? loadOnce() : checkpoint;
    }

    private synchronized LayoutCheckpoint loadOnce() throws IOException {
        LayoutCheckpoint checkpoint = known == null ? load() : known;
        known = checkpoint;
        return checkpoint;
    }

    /** A damaged file, or a later release's, counts as none. That is safe: a label that is older than the checkpoint destroys nothing. */
    private LayoutCheckpoint load() throws IOException {
        try {
            return LayoutCheckpointJson.read(Files.readAllBytes(file));
        } catch (NoSuchFileException e) {
            return LayoutCheckpoint.EMPTY;
        } catch (JacksonException | IllegalArgumentException e) {
            LOG.error("{} cannot be read, so the layout is checked afresh: {}", file, e.getMessage());
            return LayoutCheckpoint.EMPTY;
        }
    }

    /** Returns the checkpoint, once it would survive a loss of power. */
    synchronized LayoutCheckpoint save(LayoutCheckpoint checkpoint) throws IOException {
        if (closed) {
            throw new IOException("kerf-node is stopping");
        }
        if (!checkpoint.equals(read())) {
            AtomicFile.write(file, LayoutCheckpointJson.write(checkpoint));
            known = checkpoint;
        }
        return checkpoint;
    }

    /** Refuses every further save. */
    synchronized void close() {
        closed = true;
    }
}
