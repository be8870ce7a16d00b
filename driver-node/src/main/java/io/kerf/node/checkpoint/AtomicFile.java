package io.kerf.node.checkpoint;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static java.nio.file.StandardOpenOption.READ;
import static java.util.Objects.requireNonNull;

import java.io.Closeable;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;

/** The one way in which the node replaces a file. A crash leaves the old content or the new. */
public final class AtomicFile implements Closeable {
    private final Path file;

    private AtomicFile(Path file) {
        this.file = file;
    }

    /** Returns once the content would survive a loss of power. */
    public static void write(Path file, byte[] content) throws IOException {
        try (AtomicFile draft = draft(file, content)) {
            draft.commit();
        }
    }

    /** Takes the room on the disk, and changes the file only at {@link #commit}. */
    static AtomicFile draft(Path file, byte[] content) throws IOException {
        Path directory = directory(file);
        if (Files.notExists(directory)) {
            sync(directory(Files.createDirectories(directory)));
        }
        try {
            sync(Files.write(draftOf(file), content));
        } catch (IOException e) {
            Files.deleteIfExists(draftOf(file));
            throw e;
        }
        return new AtomicFile(file);
    }

    void commit() throws IOException {
        Files.move(draftOf(file), file, ATOMIC_MOVE);
        sync(directory(file));
    }

    /** A file has one writer, so one name will do, and a crash leaves at most one draft. */
    static Path draftOf(Path file) {
        String name = String.valueOf(file.getFileName());
        int dot = name.lastIndexOf('.');
        return file.resolveSibling((dot < 0 ? name : name.substring(0, dot)) + ".tmp");
    }

    static void sync(Path path) throws IOException {
        try (FileChannel channel = FileChannel.open(path, READ)) {
            channel.force(true);
        }
    }

    private static Path directory(Path file) {
        return requireNonNull(file.toAbsolutePath().getParent());
    }

    @Override
    public void close() throws IOException {
        Files.deleteIfExists(draftOf(file));
    }
}
