package io.kerf.node.state;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.FileChannel;
import java.nio.channels.OverlappingFileLockException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/**
 * Makes one of the instances that overlap in an upgrade the only writer, until it ends.
 *
 * <p>It is on two files because the first release has no such lock. An instance of that release holds the first file while
 * it runs, so this one waits for it. It locks a byte of the second for each change to a claim, so it waits for this one.
 */
final class InstanceLock implements AutoCloseable {
    private static final List<String> FILES = List.of("reporter.lock", "turns.lock");

    private final Path directory;
    /** Each is opened once, since closing any descriptor of a file drops all of the process's locks on it. */
    private final List<FileChannel> channels = new ArrayList<>();

    private int held;

    InstanceLock(Path directory) {
        this.directory = directory;
    }

    synchronized boolean tryAcquire() throws IOException {
        while (channels.size() < FILES.size()) {
            channels.add(open(FILES.get(channels.size())));
        }
        try {
            while (held < channels.size() && channels.get(held).tryLock() != null) {
                held++;
            }
        } catch (OverlappingFileLockException heldInThisProcess) {
            return false;
        }
        return held == channels.size();
    }

    /**
     * Starts afresh on new files if the holder has been killed. The kernel frees its locks only when its last thread has
     * gone, and one that is stuck in a GPU's driver never goes, though it will run none of Kerf's code again.
     *
     * @param proc the host's procfs
     * @return whether it had been killed
     */
    synchronized boolean breakIfHolderIsKilled(Path proc) throws IOException {
        // Another waiting instance may have replaced the files already, so they are looked up by name, and in turn.
        try (FileChannel turn = open("takeover.lock");
                var _ = turn.lock()) {
            close();
            channels.clear();
            held = 0;
            boolean broken = false;
            for (String name : FILES) {
                Path file = directory.resolve(name);
                if (Files.exists(file) && LockHolders.areKilled(proc, file)) {
                    Files.delete(file);
                    broken = true;
                }
            }
            return broken;
        }
    }

    private FileChannel open(String name) throws IOException {
        return FileChannel.open(Files.createDirectories(directory).resolve(name), CREATE, WRITE);
    }

    @Override
    public synchronized void close() {
        try {
            for (FileChannel channel : channels.reversed()) {
                channel.close();
            }
        } catch (IOException e) {
            throw new UncheckedIOException("cannot unlock " + directory, e);
        }
    }
}
