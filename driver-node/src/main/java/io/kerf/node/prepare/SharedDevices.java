package io.kerf.node.prepare;

import io.kerf.api.adapter.AdapterException;
import io.kerf.api.config.SharingConfig.Interval;
import io.kerf.api.device.DeviceName;
import io.kerf.api.device.Strategy;
import io.kerf.node.hardware.LockedCard;
import io.kerf.node.hardware.LockedCards;
import io.kerf.node.records.ClaimRecord;
import io.kerf.node.records.ClaimRecords;
import io.kerf.node.records.ClaimRef;
import io.kerf.node.records.Hold;
import io.kerf.node.records.Ledger;
import io.kerf.node.records.Setup;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/** Sets a device up for its first share, and puts it back after its last. */
final class SharedDevices {
    private final ClaimRecords records;

    SharedDevices(ClaimRecords records) {
        this.records = records;
    }

    /**
     * Ends whatever a crash or a lost checkpoint has left of a daemon that nobody uses, with its {@code /dev/shm}. It
     * comes before the new owner's checkpoint, after which the daemon counts as that owner's.
     */
    void clearUnused(Allocation allocation, Ledger ledger, LockedCards locked) throws AdapterException {
        for (DeviceName device : allocation.held()) {
            if (device.strategy() == Strategy.MPS && !ledger.isInUse(device)) {
                locked.get(device.hardware().card()).stopSharing(device);
            }
        }
    }

    /** Every share repeats the start, which so mends whatever a crash or a reboot has undone. */
    void join(Allocation allocation, LockedCards locked) throws AdapterException, IOException {
        for (DeviceName device : allocation.held()) {
            if (device.strategy() != null) {
                LockedCard card = locked.get(device.hardware().card());
                Setup setup = setup(device, allocation.interval(device), card);
                records.amend(allocation.claim(), device, hold -> hold.withSetup(setup));
                card.startSharing(device, setup.interval());
            }
        }
    }

    /** What is on record beats what the GPU says now, which may be Kerf's own doing. */
    private Setup setup(DeviceName device, Optional<Interval> asked, LockedCard card)
            throws AdapterException, IOException {
        Optional<Setup> standing = records.ledger().begun().setupOf(device);
        if (standing.isPresent() && (standing.get().interval() != null || asked.isEmpty())) {
            return standing.get();
        }
        Map<String, String> found = new HashMap<>(card.sharingSettings(device, asked.orElse(null)));
        standing.ifPresent(earlier -> found.putAll(earlier.found()));
        return new Setup(asked.orElse(null), found);
    }

    /** Ends what the driver keeps for this claim's shares alone. */
    void leave(ClaimRef claim, Hold hold, LockedCard card) throws AdapterException {
        if (hold.device().strategy() != null) {
            card.closeShares(hold.device(), claim.uid());
        }
    }

    /** For the last holder. It needs no GPU, so that no daemon outlives one that has left the machine. */
    void stop(Hold hold, LockedCard card) throws AdapterException {
        if (hold.device().strategy() != null) {
            card.stopSharing(hold.device());
        }
    }

    /** Puts back the settings that the holder knows of and the remaining ones do not. */
    void restore(Hold hold, Ledger remaining, LockedCard card) throws AdapterException {
        if (hold.setup() != null) {
            Map<String, String> found = new HashMap<>(hold.setup().found());
            remaining
                    .setupOf(hold.device())
                    .ifPresent(kept -> found.keySet().removeAll(kept.found().keySet()));
            if (!found.isEmpty()) {
                card.restoreSettings(found);
            }
        }
    }

    /**
     * A share that brought an interval leaves it to those that were there before it. One that made the partition again
     * after a reboot leaves it to those that have not been prepared since.
     */
    void bequeath(Hold hold, Ledger remaining) throws IOException {
        Setup setup = hold.setup();
        Optional<Setup> theirs = remaining.setupOf(hold.device());
        boolean known = theirs.isPresent() && theirs.get().interval() != null;
        for (ClaimRecord heir : remaining.holdersOf(hold.device())) {
            records.amend(
                    heir.claim(),
                    hold.device(),
                    own -> (setup == null || known ? own : own.withSetup(setup)).withMade(own.made() || hold.made()));
        }
    }
}
