package io.kerf.node.health;

import io.kerf.api.adapter.AdapterException;
import io.kerf.api.adapter.Card;
import io.kerf.api.adapter.Diagnosis;
import io.kerf.api.device.Partition;
import io.kerf.api.device.PciAddress;
import io.kerf.api.device.Slot;
import io.kerf.node.hardware.LockedCard;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.InstantSource;
import java.util.List;

/** Finds out how a GPU is, from what its adapter tells now and what it has told before. */
public final class Examiner {
    private final Histories histories;
    private final String boot;
    private final InstantSource clock;

    /** Takes the folder in which faults are stored, and the file in which the kernel names this boot. */
    public Examiner(Path directory, Path bootId, InstantSource clock) {
        this.histories = new Histories(directory);
        this.boot = read(bootId);
        this.clock = clock;
    }

    private static String read(Path bootId) {
        try {
            return Files.readString(bootId).strip();
        } catch (IOException hidden) {
            // Faults then outlast a reboot, which errs on the safe side.
            return "";
        }
    }

    /** The GPU must have been inspected under the same lock. A failure heals nothing and loses no fault. */
    public Health examine(LockedCard locked, Card card) throws AdapterException {
        PciAddress address = locked.address();
        Instant now = clock.instant();

        History history = stored(address, card, now).struckBy(locked.newFaults(), now);
        histories.put(address, history);
        Diagnosis diagnosis = locked.diagnose();
        history = history.after(diagnosis.recovery(), now);
        histories.put(address, history);
        return history.health(diagnosis);
    }

    /** How the GPU is by the stored faults and this diagnosis. It takes no new fault, and stores nothing. */
    public Health recall(PciAddress address, Card card, Diagnosis diagnosis) {
        Instant now = clock.instant();
        return stored(address, card, now).after(diagnosis.recovery(), now).health(diagnosis);
    }

    private History stored(PciAddress address, Card card, Instant now) {
        String epoch = String.join(" ", boot, card.uuid(), card.driverVersion());
        List<Slot> partitions = card.partitions().stream().map(Partition::slot).toList();
        return histories.get(address, epoch, now).within(epoch, partitions);
    }

    /** Forgets the GPU's faults. Those that its driver still reports come back at the next look. */
    public void forgive(PciAddress card) {
        histories.put(card, History.blank(""));
    }
}
