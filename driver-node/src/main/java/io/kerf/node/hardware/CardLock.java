package io.kerf.node.hardware;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;
import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.kerf.node.time.Deadline;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.FileChannel;
import java.nio.channels.OverlappingFileLockException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.Semaphore;
import org.jspecify.annotations.Nullable;

/**
 * Exclusive use of one GPU. A semaphore orders the threads of this process, and a file lock keeps out the other
 * instance that runs during an upgrade.
 */
final class CardLock {
    private static final Duration POLL = Duration.ofMillis(10);

    private final Semaphore turn = new Semaphore(1, true);
    private final Path file;
    private @Nullable FileChannel held;

    CardLock(Path file) {
        this.file = file;
    }

    /** False if the deadline came first. */
    boolean acquire(Deadline deadline) throws IOException, InterruptedException {
        if (deadline.hasPassed() || !turn.tryAcquire(deadline.remainingNanos(), NANOSECONDS)) {
            return false;
        }
        boolean locked = false;
        try {
            FileChannel channel = open();
            held = channel;
            locked = tryLock(channel);
            while (!locked && !deadline.hasPassed()) {
                Thread.sleep(POLL);
                locked = tryLock(channel);
            }
            return locked;
        } finally {
            if (!locked) {
                release();
            }
        }
    }

    private FileChannel open() throws IOException {
        try {
            return FileChannel.open(file, CREATE, WRITE);
        } catch (NoSuchFileException noFolder) {
            Files.createDirectories(requireNonNull(file.getParent()));
            return FileChannel.open(file, CREATE, WRITE);
        }
    }

    private static boolean tryLock(FileChannel channel) throws IOException {
        try {
            return channel.tryLock() != null;
        } catch (OverlappingFileLockException heldInThisProcess) {
            return false;
        }
    }

    void release() {
        try {
            if (held != null) {
                held.close();
            }
        } catch (IOException e) {
            throw new UncheckedIOException("cannot unlock " + file, e);
        } finally {
            held = null;
            turn.release();
        }
    }
}
