package io.kerf.node.cluster;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.FileChannel;
import java.nio.channels.OverlappingFileLockException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * Picks the one instance that reports the GPUs while two overlap in an upgrade: the first to ask, until it ends. They
 * remember different things, so each would keep correcting what the other wrote.
 */
public final class Seniority implements AutoCloseable {
    private final Path file;
    private @Nullable FileChannel channel;
    private boolean held;
    private boolean closed;

    public Seniority(Path file) {
        this.file = file;
    }

    /** Also true if the disk cannot tell, since two reporters are better than none. */
    public synchronized boolean isHeld() {
        try {
            if (!held && !closed) {
                if (channel == null) {
                    Files.createDirectories(requireNonNull(file.getParent()));
                    channel = FileChannel.open(file, CREATE, WRITE);
                }
                held = channel.tryLock() != null;
            }
            return held;
        } catch (OverlappingFileLockException heldInThisProcess) {
            return false;
        } catch (IOException e) {
            return true;
        }
    }

    @Override
    public synchronized void close() {
        closed = true;
        held = false;
        try {
            if (channel != null) {
                channel.close();
            }
        } catch (IOException e) {
            throw new UncheckedIOException("cannot unlock " + file, e);
        }
    }
}
