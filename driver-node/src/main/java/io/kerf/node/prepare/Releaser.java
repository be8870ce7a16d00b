package io.kerf.node.prepare;

import io.kerf.api.adapter.AdapterException;
import io.kerf.api.adapter.AdapterException.Reason;
import io.kerf.api.adapter.Card;
import io.kerf.api.device.PciAddress;
import io.kerf.api.device.Slot;
import io.kerf.node.hardware.Cards;
import io.kerf.node.hardware.LockedCard;
import io.kerf.node.hardware.LockedCards;
import io.kerf.node.hardware.ModeSwitches;
import io.kerf.node.hardware.PciBus;
import io.kerf.node.records.ClaimRecord;
import io.kerf.node.records.ClaimRecords;
import io.kerf.node.records.ClaimRef;
import io.kerf.node.records.Entry;
import io.kerf.node.records.Handover;
import io.kerf.node.records.Hold;
import io.kerf.node.records.Ledger;
import io.kerf.node.time.Deadline;
import io.kerf.node.vfio.Passthrough;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeoutException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Undoes what a claim's record says Kerf did, and nothing else. It needs no API server. */
public final class Releaser {
    private static final Logger LOG = LoggerFactory.getLogger(Releaser.class);

    private final Cards cards;
    private final PciBus bus;
    private final ModeSwitches modes;
    private final ClaimRecords records;
    private final ClaimSpecs specs;
    private final SharedDevices shared;
    private final Passthrough passthrough;

    /** A release leaves a share's interval to its siblings. A rollback takes it back, for that share never ran. */
    private enum Occasion {
        RELEASE,
        ROLLBACK
    }

    /** A failure that leaves work for later, and does not keep the pod from ending. */
    private static final class Postponed extends Exception {
        Postponed(AdapterException cause) {
            super(cause.getMessage(), cause);
        }
    }

    public Releaser(
            Cards cards,
            PciBus bus,
            ModeSwitches modes,
            ClaimRecords records,
            ClaimSpecs specs,
            Passthrough passthrough) {
        this.cards = cards;
        this.bus = bus;
        this.modes = modes;
        this.records = records;
        this.specs = specs;
        this.shared = new SharedDevices(records);
        this.passthrough = passthrough;
    }

    /**
     * A partition whose GPU cannot be reached does not fail the release, because installing a driver may itself wait
     * for the pod to end. It stays in the record, which is marked as released, until this is called again. Call it in
     * the claim's turn.
     *
     * @return the GPUs that the claim held
     */
    public List<PciAddress> release(ClaimRef claim, Deadline deadline) throws ClaimException {
        try {
            List<PciAddress> held = undoable(claim).map(ClaimRecord::cards).orElse(List.of());
            try (LockedCards locked = cards.lockToFinish(held, deadline)) {
                Optional<ClaimRecord> record = undoable(claim);
                if (record.isPresent()) {
                    undo(record.get(), locked, Occasion.RELEASE);
                } else {
                    specs.remove(claim.uid());
                }
            }
            return held;
        } catch (AdapterException | IOException | TimeoutException e) {
            throw new ClaimException(e);
        }
    }

    /** A claim with no record may still have the draft of one. */
    private Optional<ClaimRecord> undoable(ClaimRef claim) throws IOException {
        return switch (records.entry(claim.uid())) {
            case Entry.Known known -> Optional.of(known.record());
            case Entry.Damaged() -> Optional.of(specs.presume(claim));
            case Entry.Absent() ->
                Optional.of(new ClaimRecord(claim, List.of(), List.of(), ClaimRecord.Phase.PREPARED));
            case Entry.Newer _ -> Optional.empty();
        };
    }

    /** What cannot be undone now stays in the record, and goes when the kubelet releases the claim. */
    void rollBack(ClaimRef claim, LockedCards locked) {
        try {
            Optional<ClaimRecord> record = records.find(claim);
            if (record.isPresent()) {
                undo(record.get(), locked, Occasion.ROLLBACK);
            }
        } catch (AdapterException | IOException e) {
            LOG.warn("claim {}: the rollback is left to its release: {}", claim, e.getMessage());
        }
    }

    private void undo(ClaimRecord record, LockedCards locked, Occasion occasion) throws AdapterException, IOException {
        specs.remove(record.claim().uid());
        if (record.phase() == ClaimRecord.Phase.WAITING) {
            records.delete(record.claim().uid());
            return;
        }
        List<Hold> left = new ArrayList<>();
        AdapterException obstacle = null;
        for (PciAddress address : record.cards()) {
            try {
                takeBack(record, locked.get(address));
                vacate(record, locked.get(address), occasion);
                restoreMode(record, locked.get(address));
            } catch (AdapterException | IOException | Postponed e) {
                left.addAll(record.holdsOn(address));
                if (e instanceof AdapterException failure && !isUnreachable(failure)) {
                    obstacle = failure;
                } else if (!record.released()) {
                    LOG.warn("claim {}: GPU {} will be put back later: {}", record.claim(), address, e.getMessage());
                }
            }
        }
        keep(record, record.with(left, obstacle == null ? ClaimRecord.Phase.RELEASED : record.phase()));
        if (obstacle != null) {
            throw obstacle;
        }
    }

    private static boolean isUnreachable(AdapterException failure) {
        return failure.reason() == Reason.DRIVER_UNAVAILABLE || failure.reason() == Reason.CARD_LOST;
    }

    /** On a full disk the record stays whole, which is safe: all that it asks for can be done twice. */
    private void keep(ClaimRecord record, ClaimRecord rest) throws IOException {
        if (rest.holds().isEmpty()) {
            records.delete(record.claim().uid());
        } else if (!rest.equals(record)) {
            try {
                records.save(rest);
            } catch (IOException e) {
                LOG.debug("claim {}: {}", record.claim(), e.getMessage());
                if (rest.released()) {
                    records.markReleased(record.claim());
                }
            }
        }
    }

    /** Never fails the release: the kernel may wait for a user that nothing can end, and the GPU is withdrawn meanwhile. */
    private void takeBack(ClaimRecord record, LockedCard card) throws IOException, Postponed {
        Optional<Handover> handover = record.handoverOf(card.address());
        try {
            if (handover.isPresent() && !bus.lacks(card.address())) {
                passthrough.takeBack(card, handover.get());
            }
        } catch (AdapterException e) {
            throw new Postponed(e);
        }
    }

    private void vacate(ClaimRecord record, LockedCard card, Occasion occasion) throws AdapterException, IOException {
        Ledger remaining = records.ledger().begun().without(record.claim());
        List<Hold> holds = record.holdsOn(card.address());
        boolean present = !bus.lacks(card.address());
        for (Hold hold : holds) {
            if (!remaining.isInUse(hold.device())) {
                shared.stop(hold, card);
            }
            if (hold.device().strategy() == null
                    || remaining.holdersOf(hold.device()).isEmpty()) {
                if (present) {
                    shared.leave(record.claim(), hold, card);
                    dismantle(hold, remaining, card);
                }
                continue;
            }
            if (occasion == Occasion.RELEASE) {
                shared.bequeath(hold, remaining);
            } else {
                shared.restore(hold, remaining, card);
            }
            if (present) {
                shared.leave(record.claim(), hold, card);
            }
        }
    }

    private void dismantle(Hold hold, Ledger remaining, LockedCard card) throws AdapterException {
        shared.restore(hold, remaining, card);
        Slot slot = hold.hardware().slot();
        if (hold.made() && slot != null) {
            card.destroyPartition(slot);
        }
    }

    /**
     * Never fails the release, since the next claim switches the GPU as it needs anyway. A GPU that refuses keeps its
     * mode, and one that fails is tried once more.
     */
    private void restoreMode(ClaimRecord record, LockedCard card) throws IOException, Postponed {
        Hold any = record.holdsOn(card.address()).getFirst();
        boolean found = any.foundPartitioned();
        if (found == (any.hardware().slot() != null)
                || bus.lacks(card.address())
                || passthrough.isOnVfio(card.address())
                || !records.ledger()
                        .without(record.claim())
                        .holdsOn(card.address())
                        .isEmpty()) {
            return;
        }
        try {
            Card now = card.inspect();
            if (now.partitioned() == found) {
                withdrawPendingSwitch(card, found);
            } else if (now.partitions().isEmpty() && now.modeLock() == null) {
                modes.setPartitioned(card, found);
            }
        } catch (AdapterException e) {
            if (isUnreachable(e) || (e.reason() == Reason.FAILED && !record.released())) {
                throw new Postponed(e);
            }
            LOG.warn(
                    "claim {}: GPU {} is not back in the mode it was found in: {}",
                    record.claim(),
                    card.address(),
                    e.getMessage());
        }
    }

    /** A prepare that died in a blocked switch has left it waiting for the GPU's next reset. */
    private static void withdrawPendingSwitch(LockedCard card, boolean partitioned) {
        try {
            card.setPartitioned(partitioned);
        } catch (AdapterException e) {
            LOG.warn("GPU {} may have a switch of its mode pending: {}", card.address(), e.getMessage());
        }
    }
}
