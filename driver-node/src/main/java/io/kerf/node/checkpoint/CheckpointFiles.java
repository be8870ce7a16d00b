package io.kerf.node.checkpoint;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;

import io.kerf.api.Names;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Where checkpoints lie, and the order in which their files change.
 *
 * <p>Each has a copy beside the CDI specs, which is on another file system and lasts as long as partitions do: until the
 * next boot. A copy goes before its checkpoint changes, so one that exists is never out of date.
 */
final class CheckpointFiles {
    private static final Logger LOG = LoggerFactory.getLogger(CheckpointFiles.class);
    private static final String COPY_PREFIX = Names.DRIVER + "-record_";

    private final Path directory;
    private final Path copies;

    CheckpointFiles(Path directory, Path copies) {
        this.directory = directory;
        this.copies = copies;
    }

    Path record(String uid) {
        return directory.resolve(uid + ".json");
    }

    /** The name under which a checkpoint counts as released, whatever it says. */
    Path released(String uid) {
        return directory.resolve(uid + ".released");
    }

    Path keptAside(String uid) {
        return directory.resolve(uid + ".unreadable");
    }

    /** Runtimes read only files that end in .json or .yaml. */
    Path copy(String uid) {
        return copies.resolve(COPY_PREFIX + uid + ".copy");
    }

    SortedSet<String> uids() throws IOException {
        SortedSet<String> uids = new TreeSet<>();
        collect(directory, "", List.of(".json", ".released"), uids);
        collect(copies, COPY_PREFIX, List.of(".copy"), uids);
        return uids;
    }

    private static void collect(Path folder, String prefix, List<String> suffixes, Set<String> uids)
            throws IOException {
        try (DirectoryStream<Path> files = Files.newDirectoryStream(folder)) {
            for (Path file : files) {
                String name = String.valueOf(file.getFileName());
                int dot = name.lastIndexOf('.');
                if (name.startsWith(prefix) && dot > prefix.length() && suffixes.contains(name.substring(dot))) {
                    String uid = name.substring(prefix.length(), dot);
                    if (!uids.contains(uid) && Checkpoint.isValidUid(uid) && Files.isRegularFile(file)) {
                        uids.add(uid);
                    }
                }
            }
        } catch (NoSuchFileException beforeTheFirstClaim) {
            // There is none to add.
        }
    }

    void write(String uid, byte[] content) throws IOException {
        try (AtomicFile draft = AtomicFile.draft(record(uid), content)) {
            Files.deleteIfExists(copy(uid));
            draft.commit();
        }
        Files.deleteIfExists(released(uid));
        try {
            Files.createDirectories(copies);
            Files.write(copy(uid), content);
        } catch (IOException e) {
            LOG.debug("the record of claim {} has no copy for now: {}", uid, e.toString());
        }
    }

    /** Takes no room on the disk. */
    void markReleased(String uid) throws IOException {
        if (Files.exists(record(uid))) {
            Files.deleteIfExists(copy(uid));
            Files.move(record(uid), released(uid), ATOMIC_MOVE);
            AtomicFile.sync(directory);
        } else if (Files.notExists(released(uid))) {
            throw new NoSuchFileException(record(uid).toString());
        }
    }

    void delete(String uid) throws IOException {
        Files.deleteIfExists(copy(uid));
        Files.deleteIfExists(AtomicFile.draftOf(record(uid)));
        boolean marked = Files.deleteIfExists(released(uid));
        if (Files.deleteIfExists(record(uid)) || marked) {
            AtomicFile.sync(directory);
        }
    }
}
