package io.kerf.node.checkpoint;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;

import io.kerf.api.state.Owner;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;

/** One JSON file for each owner, with a copy. The node works from memory, and reads these only to load and to verify it. */
public final class CheckpointStore {
    private final CheckpointFiles files;
    private final CheckpointJson json;
    private final Consumer<String> onUnreadable;
    private final Set<String> reported = ConcurrentHashMap.newKeySet();

    /**
     * @param copies the folder of the CDI specs
     * @param boot the id of this boot; empty where the kernel does not tell
     * @param onUnreadable told once of each such file, in words for an administrator
     */
    public CheckpointStore(Path directory, Path copies, String boot, Consumer<String> onUnreadable) {
        this.files = new CheckpointFiles(directory, copies);
        this.json = new CheckpointJson(boot);
        this.onUnreadable = onUnreadable;
    }

    /** Of a checkpoint that cannot be read. Its name still tells a claim from a device plugin's device. */
    public static Owner unknownOwner(String uid) {
        return new StoredCheckpoint.Claim("?", "?", uid).toModel();
    }

    /** By UID. */
    public SortedMap<String, CheckpointEntry> load() throws IOException {
        SortedMap<String, CheckpointEntry> entries = new TreeMap<>();
        for (String uid : files.uids()) {
            // Of one that is listed and yet absent, only a damaged copy is left.
            CheckpointEntry entry = read(uid);
            entries.put(uid, entry instanceof CheckpointEntry.Absent ? new CheckpointEntry.Damaged() : entry);
        }
        return entries;
    }

    public CheckpointEntry read(String uid) throws IOException {
        Optional<Checkpoint> copy = copy(uid);
        try {
            Optional<Checkpoint> own = own(uid);
            reported.remove(uid);
            return own.or(() -> copy)
                    .<CheckpointEntry>map(checkpoint -> new CheckpointEntry.Known(checkpoint, own.equals(copy)))
                    .orElseGet(CheckpointEntry.Absent::new);
        } catch (UnreadableCheckpointException e) {
            if (e.isNewer()) {
                report(uid, e, "it is left to a newer release of Kerf");
                return new CheckpointEntry.Newer(String.valueOf(e.getMessage()));
            }
            String outcome = copy.map(checkpoint -> "that of %s is restored from a copy".formatted(checkpoint.owner()))
                    .orElse("it has no copy, so any partition of its claim stays as a fixed one");
            report(
                    uid,
                    e,
                    "it will be kept as %s, and %s"
                            .formatted(files.keptAside(uid).getFileName(), outcome));
            return copy.<CheckpointEntry>map(checkpoint -> new CheckpointEntry.Known(checkpoint, false))
                    .orElseGet(CheckpointEntry.Damaged::new);
        }
    }

    /** Returns once the checkpoint would survive a loss of power. A failure leaves the earlier one whole. */
    public void write(Checkpoint checkpoint) throws IOException {
        String uid = checkpoint.owner().uid();
        try {
            files.write(uid, json.write(checkpoint));
        } catch (IOException e) {
            throw new IOException("cannot write the record %s: %s".formatted(files.record(uid), e.getMessage()), e);
        }
    }

    /** For a disk too full for {@link #write}. */
    public void markReleased(String uid) throws IOException {
        files.markReleased(uid);
    }

    /** Durable too: the kubelet does not repeat a release. */
    public void delete(String uid) throws IOException {
        files.delete(uid);
        json.forget(uid);
    }

    /** Keeps a damaged file under a name that does not count. Fails for a later release's, which must stay. */
    public void setAsideIfDamaged(String uid) throws IOException {
        try {
            own(uid);
        } catch (UnreadableCheckpointException e) {
            if (e.isNewer()) {
                throw e;
            }
            Path damaged = Files.exists(files.record(uid)) ? files.record(uid) : files.released(uid);
            Files.move(damaged, files.keptAside(uid), ATOMIC_MOVE);
            reported.remove(uid);
        }
    }

    private Optional<Checkpoint> own(String uid) throws IOException {
        Optional<Checkpoint> checkpoint = json.read(files.record(uid), uid);
        return checkpoint.isPresent()
                ? checkpoint
                : json.read(files.released(uid), uid)
                        .map(marked -> marked.with(marked.devices(), Checkpoint.Phase.RELEASED));
    }

    private Optional<Checkpoint> copy(String uid) throws IOException {
        try {
            return json.read(files.copy(uid), uid);
        } catch (UnreadableCheckpointException e) {
            return Optional.empty();
        }
    }

    private void report(String uid, UnreadableCheckpointException cause, String outcome) {
        if (reported.add(uid)) {
            onUnreadable.accept(cause.getMessage() + "; " + outcome);
        }
    }
}
