package io.kerf.node.plugin;

import io.kerf.api.device.PciAddress;
import io.kerf.api.device.Strategy;
import io.kerf.api.state.Tenant;
import io.kerf.node.cluster.Standing;
import io.kerf.node.metrics.Timings;
import io.kerf.node.prepare.Allocation;
import io.kerf.node.prepare.ClaimException;
import io.kerf.node.prepare.ClaimSpecs;
import io.kerf.node.prepare.Preparer;
import io.kerf.node.prepare.Releaser;
import io.kerf.node.prepare.Turns;
import io.kerf.node.records.ClaimRecord;
import io.kerf.node.records.ClaimRecords;
import io.kerf.node.records.ClaimRef;
import io.kerf.node.records.Hold;
import io.kerf.node.records.Ledger;
import io.kerf.node.time.Deadline;
import java.io.IOException;
import java.nio.channels.FileLock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Writes the records of leases, through the same preparer and releaser as those of claims. */
public final class Leases {
    private final ClaimRecords records;
    private final Preparer preparer;
    private final Releaser releaser;
    private final Turns turns;
    private final Supplier<Standing> standing;
    private final Consumer<List<PciAddress>> onChange;
    private final Timings timings;
    private final Duration timeout;
    private final Map<String, Integer> grants = new ConcurrentHashMap<>();

    /** A record, and how often its unit had been granted when it was read. A new grant can leave an equal record. */
    record Seen(ClaimRecord record, int grants) {}

    private interface Work {
        void run() throws ClaimException, IOException;
    }

    /** The callback is told which GPUs may have changed. */
    public Leases(
            ClaimRecords records,
            Preparer preparer,
            Releaser releaser,
            Turns turns,
            Supplier<Standing> standing,
            Consumer<List<PciAddress>> onChange,
            Timings timings,
            Duration timeout) {
        this.records = records;
        this.preparer = preparer;
        this.releaser = releaser;
        this.turns = turns;
        this.standing = standing;
        this.onChange = onChange;
        this.timings = timings;
        this.timeout = timeout;
    }

    /** Returns CDI ids. If one lease fails, those before it are left to the {@link Reaper}, which finds no pod. */
    List<String> grant(List<Lease> leases) throws ClaimException {
        requireFree();
        Deadline deadline = Deadline.after(timeout);
        List<String> ids = new ArrayList<>();
        for (Lease lease : leases) {
            ids.add(timings.time(Timings.PREPARE, () -> grant(lease, deadline)));
        }
        return ids;
    }

    private void requireFree() throws ClaimException {
        switch (standing.get()) {
            case Standing.Free() -> {}
            case Standing.Rival(String message) -> throw new ClaimException(message);
            case Standing.Maintenance maintenance -> throw new ClaimException(maintenance.message());
            case Standing.Unknown() -> throw new ClaimException("the API server does not show this node");
        }
    }

    private String grant(Lease lease, Deadline deadline) throws ClaimException {
        ClaimRef ownerless = new ClaimRef("", "", lease.uid());
        try (var _ = turns.take(ownerless, deadline)) {
            grants.merge(lease.uid(), 1, Integer::sum);
            try {
                Allocation allocation =
                        Allocation.ofLease(ownerless, lease.device(), lease.percent(), lease.mpsClients(), null);
                if (lease.device().strategy() == Strategy.MPS) {
                    preparer.reserve(allocation, deadline);
                } else {
                    preparer.prepare(allocation, deadline);
                }
                return ClaimSpecs.cdiId(allocation);
            } finally {
                grants.merge(lease.uid(), 1, Integer::sum);
            }
        } catch (IOException e) {
            throw new ClaimException("cannot take the turn of %s: %s".formatted(lease.device(), e));
        } finally {
            onChange.accept(List.of(lease.device().hardware().card()));
        }
    }

    /** Prepares an MPS replica, now that its pod is known. With no tenant, the device may serve any namespace. */
    void start(ClaimRecord lease, Occupant pod, @Nullable Tenant tenant, Deadline deadline)
            throws ClaimException, IOException {
        requireFree();
        var owner = new ClaimRef(pod.namespace(), pod.name(), lease.claim().uid());
        Hold hold = lease.holds().getFirst();
        try (var _ = turns.take(owner, deadline)) {
            grants.merge(owner.uid(), 1, Integer::sum);
            try {
                preparer.prepare(
                        Allocation.ofLease(owner, hold.device(), hold.percent(), hold.mpsClients(), tenant)
                                .withPods(List.of(pod.uid())),
                        deadline);
            } finally {
                grants.merge(owner.uid(), 1, Integer::sum);
                onChange.accept(lease.cards());
            }
        }
    }

    Ledger ledger() throws IOException {
        return records.ledger();
    }

    List<Seen> all() throws IOException {
        Map<String, Integer> before = Map.copyOf(grants);
        return records.ledger().records().stream()
                .filter(record -> record.claim().isFromPlugin() && !record.released())
                .map(record ->
                        new Seen(record, before.getOrDefault(record.claim().uid(), 0)))
                .toList();
    }

    void assign(Seen seen, ClaimRef owner, List<String> pods) throws ClaimException, IOException {
        unlessGrantedSince(seen, () -> records.reassign(owner, pods));
    }

    void release(Seen seen) throws ClaimException, IOException {
        unlessGrantedSince(
                seen,
                () -> timings.time(
                        Timings.UNPREPARE, () -> releaser.release(seen.record().claim(), Deadline.after(timeout))));
    }

    /** Records what another plugin has handed out, and changes nothing on the GPU. */
    void adopt(Lease lease, String namespace, String pod) throws IOException {
        try (FileLock turn = turns.tryTake(lease.uid()).orElse(null)) {
            if (turn != null && records.uids().stream().map(Lease::stem).noneMatch(lease.uid()::equals)) {
                boolean partitioned = lease.device().hardware().slot() != null;
                Hold hold = new Hold(lease.device(), false, partitioned, lease.percent(), 0, null);
                var record = new ClaimRecord(
                        new ClaimRef(namespace, pod, lease.uid()),
                        List.of(),
                        List.of(hold),
                        ClaimRecord.Phase.PREPARED);
                records.save(record);
                onChange.accept(record.cards());
            }
        }
    }

    private void unlessGrantedSince(Seen seen, Work work) throws ClaimException, IOException {
        String uid = seen.record().claim().uid();
        try (FileLock turn = turns.tryTake(uid).orElse(null)) {
            if (turn != null && grants.getOrDefault(uid, 0) == seen.grants()) {
                work.run();
                onChange.accept(seen.record().cards());
            }
        }
    }
}
