package io.kerf.node.records;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;
import static java.util.Objects.requireNonNull;

import io.kerf.api.device.DeviceName;
import io.kerf.api.host.FileBackedCache;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.SortedSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;

/**
 * One JSON file per claim. Every answer is checked against the disk, because two instances share the folder during an
 * upgrade. A record is changed only in its claim's turn and under the locks of its GPUs, except by those that say so.
 */
public final class ClaimRecords {
    private final RecordFiles files;
    private final RecordJson json;
    private final Consumer<String> onUnreadable;
    private final Set<String> reported = ConcurrentHashMap.newKeySet();

    /** A record changes only by a rename, which shows in its folder. */
    private final FileBackedCache<Census> census;

    /** The records that can be read, and the UIDs of the others. */
    public record Census(Ledger ledger, List<String> unread) {}

    /**
     * @param copies the folder of the CDI specs
     * @param bootId the file in which the kernel names this boot
     * @param onUnreadable told once of each such file, in words for an administrator
     */
    public ClaimRecords(Path directory, Path copies, Path bootId, Consumer<String> onUnreadable) {
        this(directory, copies, bootId, onUnreadable, InstantSource.system());
    }

    ClaimRecords(Path directory, Path copies, Path bootId, Consumer<String> onUnreadable, InstantSource clock) {
        this.census = new FileBackedCache<>(clock);
        this.files = new RecordFiles(directory, copies);
        this.json = new RecordJson(bootId);
        this.onUnreadable = onUnreadable;
    }

    public SortedSet<String> uids() throws IOException {
        return files.uids();
    }

    /** Whether there is no record, readable or not. */
    public boolean isEmpty() throws IOException {
        return uids().isEmpty();
    }

    public Entry entry(String uid) throws IOException {
        return entry(uid, json.boot());
    }

    private Entry entry(String uid, String boot) throws IOException {
        Optional<ClaimRecord> copy = copy(uid, boot);
        try {
            Optional<ClaimRecord> own = own(uid, boot);
            reported.remove(uid);
            return own.or(() -> copy)
                    .<Entry>map(record -> new Entry.Known(record, own.equals(copy)))
                    .orElseGet(Entry.Absent::new);
        } catch (UnreadableRecordException e) {
            census.forget();
            if (e.isNewer()) {
                report(uid, e, "it is left to a newer release of Kerf");
                return new Entry.Newer(String.valueOf(e.getMessage()));
            }
            String outcome = copy.map(record -> "that of claim %s is restored from a copy".formatted(record.claim()))
                    .orElse("it has no copy, so any partition of its claim stays as a fixed one");
            report(
                    uid,
                    e,
                    "it will be kept as %s, and %s"
                            .formatted(files.keptAside(uid).getFileName(), outcome));
            return copy.<Entry>map(record -> new Entry.Known(record, false)).orElseGet(Entry.Damaged::new);
        }
    }

    /** Empty also for a record that cannot be read. */
    public Optional<ClaimRecord> find(ClaimRef claim) throws IOException {
        return entry(claim.uid()) instanceof Entry.Known known ? Optional.of(known.record()) : Optional.empty();
    }

    /** A record that cannot be read is left out, so its partitions count as fixed and are never destroyed. */
    public Ledger ledger() throws IOException {
        return census().ledger();
    }

    public Census census() throws IOException {
        String boot = json.boot();
        return census.get(boot, consulted -> {
            files.folders().forEach(consulted);
            Set<String> uids = uids();
            json.forgetAllBut(uids);
            List<ClaimRecord> records = new ArrayList<>();
            List<String> unread = new ArrayList<>();
            for (String uid : uids) {
                readable(uid, boot).ifPresentOrElse(records::add, () -> unread.add(uid));
            }
            return new Census(new Ledger(records), List.copyOf(unread));
        });
    }

    /** Returns once the record would survive a loss of power. A failure leaves the earlier one whole. */
    public void save(ClaimRecord record) throws IOException {
        String uid = record.claim().uid();
        setAsideIfDamaged(uid);
        try {
            files.write(uid, json.write(record));
        } catch (IOException e) {
            throw new IOException("cannot write the record %s: %s".formatted(files.record(uid), e.getMessage()), e);
        }
    }

    /** For a disk too full for {@link #save}. */
    public void markReleased(ClaimRef claim) throws IOException {
        files.markReleased(claim.uid());
    }

    /**
     * Changes a claim's hold on one device, and needs only the lock of that device's GPU. Those of the claim's other
     * GPUs may be held by others who do the same, so these calls take turns.
     */
    public void amend(ClaimRef claim, DeviceName device, UnaryOperator<Hold> change) throws IOException {
        rewrite(claim.uid(), record -> record.withHold(device, change));
    }

    /** Changes whose the record with this claim's UID is. Call it in the claim's turn; it needs no GPU. */
    public void reassign(ClaimRef claim, List<String> pods) throws IOException {
        rewrite(claim.uid(), record -> new ClaimRecord(claim, pods, record.holds(), record.phase()));
    }

    /** Writes the file and its copy anew from whichever of them is left. */
    public void mend(String uid) throws IOException {
        rewrite(uid, UnaryOperator.identity());
    }

    /** Threads take turns by the monitor, and instances by the file. */
    private void rewrite(String uid, UnaryOperator<ClaimRecord> change) throws IOException {
        synchronized (ClaimRecords.class) {
            Files.createDirectories(requireNonNull(files.lock().getParent()));
            try (FileChannel turn = FileChannel.open(files.lock(), CREATE, WRITE);
                    var _ = turn.lock()) {
                if (!(entry(uid) instanceof Entry.Known(ClaimRecord record, boolean intact))) {
                    throw new NoSuchFileException(files.record(uid).toString());
                }
                ClaimRecord changed = change.apply(record);
                if (!intact || !changed.equals(record)) {
                    save(changed);
                }
            }
        }
    }

    /** Durable too: the kubelet does not repeat a release. A damaged file is kept, under a name that does not count. */
    public void delete(String uid) throws IOException {
        setAsideIfDamaged(uid);
        files.delete(uid);
    }

    private void setAsideIfDamaged(String uid) throws IOException {
        try {
            own(uid, json.boot());
        } catch (UnreadableRecordException e) {
            if (e.isNewer()) {
                throw e;
            }
            Path damaged = Files.exists(files.record(uid)) ? files.record(uid) : files.released(uid);
            Files.move(damaged, files.keptAside(uid), ATOMIC_MOVE);
            reported.remove(uid);
        }
    }

    private Optional<ClaimRecord> own(String uid, String boot) throws IOException {
        Optional<ClaimRecord> record = json.read(files.record(uid), uid, boot);
        return record.isPresent()
                ? record
                : json.read(files.released(uid), uid, boot)
                        .map(marked -> marked.with(marked.holds(), ClaimRecord.Phase.RELEASED));
    }

    /** Reads the copy only for a record that needs it. */
    private Optional<ClaimRecord> readable(String uid, String boot) throws IOException {
        try {
            Optional<ClaimRecord> own = own(uid, boot);
            if (own.isPresent()) {
                return own;
            }
        } catch (UnreadableRecordException e) {
            // Its entry reports that.
        }
        return entry(uid, boot) instanceof Entry.Known known ? Optional.of(known.record()) : Optional.empty();
    }

    private Optional<ClaimRecord> copy(String uid, String boot) throws IOException {
        try {
            return json.read(files.copy(uid), uid, boot);
        } catch (UnreadableRecordException e) {
            return Optional.empty();
        }
    }

    private void report(String uid, UnreadableRecordException cause, String outcome) {
        if (reported.add(uid)) {
            onUnreadable.accept(cause.getMessage() + "; " + outcome);
        }
    }
}
