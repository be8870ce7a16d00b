package io.kerf.node.prepare;

import static java.util.Objects.requireNonNull;

import io.kerf.api.adapter.AdapterException;
import io.kerf.api.adapter.Card;
import io.kerf.api.device.DeviceId;
import io.kerf.api.device.DeviceName;
import io.kerf.api.device.Partition;
import io.kerf.api.device.PciAddress;
import io.kerf.api.device.Slot;
import io.kerf.node.hardware.Cards;
import io.kerf.node.hardware.LockedCards;
import io.kerf.node.hardware.ModeSwitches;
import io.kerf.node.health.Gate;
import io.kerf.node.records.ClaimRecord;
import io.kerf.node.records.ClaimRecords;
import io.kerf.node.records.ClaimRecords.Census;
import io.kerf.node.records.ClaimRef;
import io.kerf.node.records.Entry;
import io.kerf.node.records.Hold;
import io.kerf.node.records.Ledger;
import io.kerf.node.time.Deadline;
import io.kerf.node.vfio.Passthrough;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.TimeoutException;

/** Makes hardware and CDI spec match a claim's allocation, however much of them is there already. */
public final class Preparer {
    private final Cards cards;
    private final ModeSwitches modes;
    private final ClaimRecords records;
    private final ClaimSpecs specs;
    private final Releaser releaser;
    private final SharedDevices shared;
    private final PassedCards passed;
    private final Gate gate;
    private final MpsPause pause;

    public Preparer(
            Cards cards,
            ModeSwitches modes,
            ClaimRecords records,
            ClaimSpecs specs,
            Releaser releaser,
            Passthrough passthrough,
            Gate gate,
            MpsPause pause) {
        this.cards = cards;
        this.modes = modes;
        this.records = records;
        this.specs = specs;
        this.releaser = releaser;
        this.shared = new SharedDevices(records);
        this.passed = new PassedCards(passthrough, records);
        this.gate = gate;
        this.pause = pause;
    }

    /** Call it in the claim's turn. */
    public List<PreparedDevice> prepare(Allocation allocation, Deadline deadline) throws ClaimException {
        Optional<List<PreparedDevice>> prepared = Optional.empty();
        while (prepared.isEmpty()) {
            pause.await(allocation, deadline);
            prepared = prepareUnlessPaused(allocation, deadline);
        }
        return prepared.get();
    }

    /** Takes an MPS replica for a container whose pod is not known yet. It sets nothing up, and writes no spec. */
    public void reserve(Allocation lease, Deadline deadline) throws ClaimException {
        // The replica's last pod may have been of another tenant, and have ended unnoticed.
        releaser.release(lease.claim(), deadline);
        try (LockedCards locked = cards.lock(lease.cards(), deadline)) {
            Map<PciAddress, Card> seen = inspect(lease, locked);
            refuseWithdrawn(lease, seen, locked);
            List<Hold> holds = plan(lease, seen, withStandIns(records.census()));
            records.save(new ClaimRecord(lease.claim(), List.of(), holds, ClaimRecord.Phase.WAITING));
        } catch (AdapterException | IOException | TimeoutException e) {
            throw new ClaimException(e);
        }
    }

    /** Whether {@link #prepare} would have to wait for a new kerf-mps. */
    public boolean isPaused(Allocation allocation) {
        return pause.holdsUp(allocation);
    }

    private Optional<List<PreparedDevice>> prepareUnlessPaused(Allocation allocation, Deadline deadline)
            throws ClaimException {
        try {
            releaseEarlierAllocation(allocation, deadline);
            try (LockedCards locked = cards.lock(allocation.cards(), deadline)) {
                return prepareOrRollBack(allocation, locked);
            }
        } catch (AdapterException | IOException | TimeoutException e) {
            throw new ClaimException(e);
        }
    }

    private void releaseEarlierAllocation(Allocation allocation, Deadline deadline) throws ClaimException, IOException {
        if (hasOtherDevices(allocation)) {
            releaser.release(allocation.claim(), deadline);
            if (hasOtherDevices(allocation)) {
                throw new ClaimException(
                        "a partition from the claim's earlier allocation cannot be removed until its GPU answers");
            }
        }
    }

    private boolean hasOtherDevices(Allocation allocation) throws IOException {
        return records.find(allocation.claim())
                .filter(record -> !allocation.covers(record))
                .isPresent();
    }

    private Optional<List<PreparedDevice>> prepareOrRollBack(Allocation allocation, LockedCards locked)
            throws ClaimException, AdapterException, IOException {
        // A container may be running on what an earlier prepare made, so a repeat that fails undoes nothing.
        boolean repeat = switch (records.entry(allocation.claim().uid())) {
            case Entry.Absent() -> false;
            case Entry.Known known -> !known.record().released();
            case Entry.Damaged() -> true;
            case Entry.Newer(String reason) ->
                throw new ClaimException(reason + "; upgrade Kerf again, or delete the pod to release the claim");
        };
        try {
            passed.check(allocation);
            Map<PciAddress, Card> seen = inspect(allocation, locked);
            // Without a spec no container can have started, as after a crash or a reboot.
            if (!repeat || !specs.has(allocation.claim().uid())) {
                refuseWithdrawn(allocation, seen, locked);
            }
            admit(allocation, seen, locked);
            if (pause.holdsUp(allocation)) {
                if (!repeat) {
                    releaser.rollBack(allocation.claim(), locked);
                }
                return Optional.empty();
            }
            if (switchModes(allocation, seen, locked)) {
                // A switch may reset the GPU, and changes what the driver tells of it.
                seen = inspect(allocation, locked);
                refuseUnwellWholeCards(allocation, seen, locked);
                admit(allocation, seen, locked);
            }
            createPartitions(allocation, seen, locked);
            shared.join(allocation, locked);
            return Optional.of(specs.write(allocation, locked, passed.handOver(allocation, locked)));
        } catch (ClaimException | AdapterException | IOException | RuntimeException e) {
            if (!repeat) {
                releaser.rollBack(allocation.claim(), locked);
            }
            throw e;
        }
    }

    private Map<PciAddress, Card> inspect(Allocation allocation, LockedCards locked)
            throws ClaimException, AdapterException, IOException {
        Map<PciAddress, Card> seen = new HashMap<>();
        for (PciAddress address : allocation.cards()) {
            seen.put(address, passed.inspect(allocation, locked.get(address)));
        }
        return seen;
    }

    /** Judges the claim against the GPUs as they are, and puts the intent on disk. */
    private void admit(Allocation allocation, Map<PciAddress, Card> seen, LockedCards locked)
            throws ClaimException, AdapterException, IOException {
        Census census = records.census();
        Ledger ledger = withStandIns(census);
        List<Hold> holds = passed.withHandovers(allocation, plan(allocation, seen, ledger), locked);
        shared.clearUnused(allocation, ledger, locked);
        var record = new ClaimRecord(allocation.claim(), allocation.pods(), holds, ClaimRecord.Phase.PREPARED);
        if (!census.ledger().records().contains(record)) {
            records.save(record);
        }
    }

    private static List<Hold> plan(Allocation allocation, Map<PciAddress, Card> seen, Ledger ledger)
            throws ClaimException {
        return switch (PreparePlanner.plan(allocation, seen, ledger)) {
            case PreparePlan.Rejected rejected -> throw new ClaimException(rejected.message());
            case PreparePlan.Accepted(List<Hold> holds) -> holds;
        };
    }

    private void refuseWithdrawn(Allocation allocation, Map<PciAddress, Card> seen, LockedCards locked)
            throws ClaimException, AdapterException {
        Optional<String> general = gate.objectionToAll();
        if (general.isPresent()) {
            throw new ClaimException(general.get());
        }
        for (DeviceName held : allocation.held()) {
            PciAddress card = held.hardware().card();
            Optional<String> objection = gate.objectionTo(
                    held.hardware(),
                    locked.get(card),
                    requireNonNull(seen.get(card)),
                    allocation.passedThrough().contains(card));
            if (objection.isPresent()) {
                throw new ClaimException(objection.get());
            }
        }
    }

    /** A GPU may need more as a whole than its partitions did, such as its place in a fabric. */
    private void refuseUnwellWholeCards(Allocation allocation, Map<PciAddress, Card> seen, LockedCards locked)
            throws ClaimException, AdapterException {
        for (DeviceName held : allocation.held()) {
            PciAddress card = held.hardware().card();
            if (held.hardware().slot() == null && !allocation.passedThrough().contains(card)) {
                Optional<String> objection = gate.objectionToHealth(
                        held.hardware(), locked.get(card), requireNonNull(seen.get(card)), false);
                if (objection.isPresent()) {
                    throw new ClaimException(objection.get());
                }
            }
        }
    }

    /** A claim whose record cannot be read keeps others off the devices in its spec. */
    private Ledger withStandIns(Census census) throws IOException {
        List<ClaimRecord> all = new ArrayList<>(census.ledger().records());
        for (String uid : census.unread()) {
            all.add(specs.presume(new ClaimRef("?", "?", uid)));
        }
        return new Ledger(all);
    }

    private boolean switchModes(Allocation allocation, Map<PciAddress, Card> seen, LockedCards locked)
            throws AdapterException {
        Set<PciAddress> switched = new HashSet<>();
        for (DeviceName held : allocation.held()) {
            DeviceId device = held.hardware();
            boolean partitioned = device.slot() != null;
            if (requireNonNull(seen.get(device.card())).partitioned() != partitioned && switched.add(device.card())) {
                modes.setPartitioned(locked.get(device.card()), partitioned);
            }
        }
        return !switched.isEmpty();
    }

    private static void createPartitions(Allocation allocation, Map<PciAddress, Card> seen, LockedCards locked)
            throws AdapterException {
        for (DeviceName held : allocation.held()) {
            DeviceId device = held.hardware();
            Slot slot = device.slot();
            List<Partition> existing = requireNonNull(seen.get(device.card())).partitions();
            if (slot != null && existing.stream().noneMatch(partition -> partition.serves(device))) {
                locked.get(device.card()).createPartition(slot);
            }
        }
    }
}
