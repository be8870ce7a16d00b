package io.kerf.node.state;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.kerf.api.device.PciAddress;
import io.kerf.api.device.PciInfo;
import io.kerf.api.state.Owner;
import io.kerf.node.checkpoint.Checkpoint;
import io.kerf.node.checkpoint.CheckpointEntry;
import io.kerf.node.checkpoint.CheckpointSnapshot;
import io.kerf.node.checkpoint.CheckpointStore;
import io.kerf.node.host.BootId;
import io.kerf.node.time.Deadline;
import java.io.IOException;
import java.nio.file.Path;
import java.time.InstantSource;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;

/**
 * All that the node knows, in memory: a checkpoint for each owner of a device, and the last report of each GPU. Only the
 * active instance has it, and nothing else writes the files behind it, so no answer here needs the disk.
 *
 * <p>A checkpoint is changed under its owner's lock and the locks of its GPUs, except by {@link #update}.
 */
public final class NodeState implements AutoCloseable {
    private final String boot;
    private final List<Path> folders;
    private final InstanceLock instance;
    private final CheckpointStore store;
    private final HealthChecker health;
    private final GpuBlocks blocks;
    private final OwnerLocks owners = new OwnerLocks();
    private final CountDownLatch activated = new CountDownLatch(1);
    private volatile boolean closed;

    private final Map<String, CheckpointEntry> entries = new ConcurrentSkipListMap<>();
    private volatile CheckpointSnapshot checkpoints = new CheckpointSnapshot(List.of());
    private final Object updates = new Object();

    private volatile List<PciInfo> present = List.of();
    private final Map<PciAddress, GpuReport> reports = new ConcurrentSkipListMap<>();
    private final List<Runnable> listeners = new CopyOnWriteArrayList<>();
    private volatile Consumer<Collection<PciAddress>> monitors = _ -> {};
    private final PollDebouncer debouncer = new PollDebouncer(this::refresh);

    /**
     * @param directory outlives a boot
     * @param bootId the file in which the kernel names this boot
     * @param onUnreadable told once of each checkpoint that cannot be read
     */
    public NodeState(Path directory, Path cdiDirectory, Path bootId, GpuBlocks blocks, Consumer<String> onUnreadable)
            throws IOException {
        this.boot = BootId.read(bootId);
        this.instance = new InstanceLock(directory);
        this.folders = List.of(directory.resolve("claims"), cdiDirectory);
        this.store = new CheckpointStore(folders.getFirst(), cdiDirectory, boot, onUnreadable);
        this.health = new HealthChecker(directory.resolve("health"), boot, InstantSource.system());
        this.blocks = blocks;
    }

    /** False while another instance is the active one. */
    public synchronized boolean tryActivate() throws IOException {
        if (!closed && !isActive() && instance.tryAcquire()) {
            load();
            activated.countDown();
        }
        return isActive();
    }

    /** True if the active instance had been killed, and its lock can now be taken. */
    public synchronized boolean breakLockOfKilledInstance(Path proc) throws IOException {
        return !closed && !isActive() && instance.breakIfHolderIsKilled(proc);
    }

    /** By itself, for a process that only looks on. It takes no lock, and every write is refused. */
    public synchronized void load() throws IOException {
        store.load().forEach(this::put);
    }

    public boolean isActive() {
        return activated.getCount() == 0 && !closed;
    }

    public boolean isClosed() {
        return closed;
    }

    public boolean awaitActive(Deadline deadline) {
        try {
            return activated.await(deadline.remainingNanos(), NANOSECONDS) && isActive();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            return false;
        }
    }

    /** Empty where the kernel does not tell. */
    public String boot() {
        return boot;
    }

    /** Those of the checkpoints, and of their copies and the CDI specs. */
    public List<Path> folders() {
        return folders;
    }

    public HealthChecker health() {
        return health;
    }

    public GpuBlocks blocks() {
        return blocks;
    }

    public OwnerLocks owners() {
        return owners;
    }

    public PollDebouncer debouncer() {
        return debouncer;
    }

    /** One that cannot be read is left out, so its partitions count as fixed and are never destroyed. */
    public CheckpointSnapshot checkpoints() {
        return checkpoints;
    }

    /** Of all checkpoints, readable or not. */
    public SortedSet<String> uids() {
        return new TreeSet<>(entries.keySet());
    }

    public List<String> unreadable() {
        return entries.entrySet().stream()
                .filter(entry -> !(entry.getValue() instanceof CheckpointEntry.Known))
                .map(Map.Entry::getKey)
                .toList();
    }

    public CheckpointEntry entry(String uid) {
        return entries.getOrDefault(uid, new CheckpointEntry.Absent());
    }

    /** Empty also for a checkpoint that cannot be read. */
    public Optional<Checkpoint> find(Owner owner) {
        return entry(owner.uid()) instanceof CheckpointEntry.Known known
                ? Optional.of(known.checkpoint())
                : Optional.empty();
    }

    /** Returns once the checkpoint would survive a loss of power. A failure changes nothing. */
    public void save(Checkpoint checkpoint) throws IOException {
        String uid = checkpoint.owner().uid();
        beforeWrite(uid);
        store.write(checkpoint);
        put(uid, new CheckpointEntry.Known(checkpoint, true));
    }

    /**
     * Changes one device of a checkpoint under that GPU's lock alone, or its owner under the owner's lock alone. Others may
     * do the same to the rest of it, so these calls take turns.
     */
    public void update(Owner owner, UnaryOperator<Checkpoint> change) throws IOException {
        synchronized (updates) {
            Checkpoint checkpoint = find(owner).orElseThrow(() -> new IOException(owner + " has no checkpoint"));
            Checkpoint changed = change.apply(checkpoint);
            if (!changed.equals(checkpoint)) {
                save(changed);
            }
        }
    }

    /** For a disk too full for {@link #save}. */
    public void markReleased(Checkpoint checkpoint) throws IOException {
        String uid = checkpoint.owner().uid();
        requireActive();
        store.markReleased(uid);
        put(uid, new CheckpointEntry.Known(checkpoint.with(checkpoint.devices(), Checkpoint.Phase.RELEASED), false));
    }

    public void delete(String uid) throws IOException {
        beforeWrite(uid);
        store.delete(uid);
        put(uid, new CheckpointEntry.Absent());
    }

    /** Whether the checkpoint's file and its copy both say what memory does. */
    public boolean isStored(Checkpoint checkpoint) throws IOException {
        return store.read(checkpoint.owner().uid()).equals(new CheckpointEntry.Known(checkpoint, true));
    }

    /** Writes both from memory. Call it under the owner's lock. */
    public void storeAgain(Owner owner) throws IOException {
        synchronized (updates) {
            requireActive();
            store.setAsideIfDamaged(owner.uid());
            save(find(owner).orElseThrow());
        }
    }

    private void beforeWrite(String uid) throws IOException {
        requireActive();
        CheckpointEntry entry = entry(uid);
        if (entry instanceof CheckpointEntry.Known known
                ? !known.intact()
                : !(entry instanceof CheckpointEntry.Absent)) {
            store.setAsideIfDamaged(uid);
        }
    }

    private void requireActive() throws IOException {
        if (!isActive()) {
            throw new IOException("this is not the node's active instance of kerf-node");
        }
    }

    private synchronized void put(String uid, CheckpointEntry entry) {
        entries.compute(uid, (_, _) -> entry instanceof CheckpointEntry.Absent ? null : entry);
        checkpoints = new CheckpointSnapshot(entries.values().stream()
                .filter(CheckpointEntry.Known.class::isInstance)
                .map(known -> ((CheckpointEntry.Known) known).checkpoint())
                .toList());
    }

    /** The GPUs on the PCI bus, in address order. */
    public List<PciInfo> present() {
        return present;
    }

    public List<GpuReport> reports() {
        return List.copyOf(reports.values());
    }

    public Optional<GpuReport> report(PciAddress address) {
        return Optional.ofNullable(reports.get(address));
    }

    /** The listener is told when a GPU comes, goes, or has another status. It must not block. */
    public void onChange(Runnable listener) {
        listeners.add(listener);
    }

    /** Has these GPUs polled soon. */
    public void refresh(Collection<PciAddress> addresses) {
        monitors.accept(addresses);
    }

    public void onRefresh(Consumer<Collection<PciAddress>> listener) {
        monitors = listener;
    }

    public void setPresent(List<PciInfo> found) {
        if (!found.equals(present)) {
            present = found;
            reports.values().removeIf(report -> !found.contains(report.status().pciInfo()));
            listeners.forEach(Runnable::run);
        }
    }

    public void publish(GpuReport report) {
        if (present.contains(report.status().pciInfo())) {
            GpuReport earlier = reports.put(report.address(), report);
            if (earlier == null || !earlier.status().equals(report.status())) {
                listeners.forEach(Runnable::run);
            }
        }
    }

    public void withdraw(PciAddress address) {
        reports.remove(address);
    }

    /** Lets the next instance become the active one. */
    @Override
    public synchronized void close() {
        closed = true;
        instance.close();
    }
}
