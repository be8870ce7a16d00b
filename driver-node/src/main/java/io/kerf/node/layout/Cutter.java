package io.kerf.node.layout;

import io.kerf.api.adapter.AdapterException;
import io.kerf.api.adapter.AdapterException.Reason;
import io.kerf.api.adapter.Card;
import io.kerf.api.device.Partition;
import io.kerf.api.device.PciAddress;
import io.kerf.api.device.Slot;
import io.kerf.api.layout.LayoutScheme;
import io.kerf.node.hardware.LockedCard;
import io.kerf.node.hardware.LockedCards;
import io.kerf.node.pods.Assignment.FromPlugin;
import io.kerf.node.records.ClaimRecord;
import io.kerf.node.records.Hold;
import io.kerf.node.records.Ledger;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.TimeoutException;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Changes GPUs, each under its lock. Every step can be repeated after a crash. */
final class Cutter {
    private static final Logger LOG = LoggerFactory.getLogger(Cutter.class);

    private final LayoutScheme scheme;
    private final Hardware hardware;

    private interface Work<T> {
        T on(LockedCard card) throws AdapterException, IOException;
    }

    Cutter(LayoutScheme scheme, Hardware hardware) {
        this.scheme = scheme;
        this.hardware = hardware;
    }

    /** Empty while a claim holds the GPU. One that passed the gate before the withdrawal has its record by now. */
    Optional<Cut> ifVacant(PciAddress address) throws AdapterException, IOException {
        Set<String> assigned = assignedByPlugins();
        return locked(address, card -> {
            Ledger ledger = hardware.records().ledger();
            if (!ledger.holdsOn(address).isEmpty()) {
                return Optional.empty();
            }
            Card found = card.inspect();
            boolean inUse = assigned.contains(found.uuid())
                    || found.partitions().stream()
                            .anyMatch(partition -> partition.uuid() != null && assigned.contains(partition.uuid()));
            return inUse ? Optional.empty() : Optional.of(Cut.atRest(address, found, ledger));
        });
    }

    /** The pods of a device plugin that Kerf has just replaced get their records a moment later. */
    private Set<String> assignedByPlugins() {
        try {
            return hardware.kubelet().list().stream()
                    .flatMap(each -> each.source() instanceof FromPlugin unit ? Stream.of(unit.uuid()) : Stream.empty())
                    .collect(Collectors.toSet());
        } catch (IOException e) {
            LOG.debug("only the records tell which GPUs are in use: {}", e.getMessage());
            return Set.of();
        }
    }

    /** For a vacant GPU. False if it has been emptied, but gets to the mode only by a reboot. */
    boolean cut(PciAddress address, Cut target, boolean mayReboot) throws AdapterException, IOException {
        return locked(address, card -> {
            Card found = card.inspect();
            List<Slot> kept = new ArrayList<>();
            for (Partition partition : found.partitions()) {
                Slot slot = partition.slot();
                if ((partition.uuid() == null ? target.unusable() : target.slots()).contains(slot)) {
                    kept.add(slot);
                } else {
                    card.destroyPartition(slot);
                }
            }
            if (found.partitioned() != target.partitioned() && !switchMode(card, target.partitioned(), mayReboot)) {
                return false;
            }
            for (Slot slot : target.slots()) {
                if (!kept.contains(slot)) {
                    card.createPartition(slot);
                }
            }
            return true;
        });
    }

    private boolean switchMode(LockedCard card, boolean partitioned, boolean mayReboot) throws AdapterException {
        Card found = card.inspect();
        if (found.modeLock() != null
                && found.partitioned() != partitioned
                && mayReboot
                && card.switchesAtBoot(scheme)) {
            return false;
        }
        try {
            hardware.modes().setPartitioned(card, partitioned);
            return true;
        } catch (AdapterException e) {
            if (e.reason() == Reason.UNSUPPORTED && mayReboot && card.switchesAtBoot(scheme)) {
                return false;
            }
            throw e;
        }
    }

    void setModeAtBoot(PciAddress address, boolean partitioned) throws AdapterException, IOException {
        locked(address, card -> {
            card.setModeAtBoot(scheme, partitioned);
            return partitioned;
        });
    }

    void keepModeAtBoot(PciAddress address) throws AdapterException, IOException {
        setModeAtBoot(address, locked(address, LockedCard::inspect).partitioned());
    }

    /** Makes again what a boot or a reload of the driver took. It destroys nothing, and works around claims. */
    void mend(PciAddress address, Cut cut) throws AdapterException, IOException {
        List<Slot> made = locked(address, card -> {
            adopt(address, cut);
            Card found = card.inspect();
            if (found.partitioned() != cut.partitioned()) {
                if (!maySwitch(address, found)) {
                    return List.of();
                }
                hardware.modes().setPartitioned(card, cut.partitioned());
                found = card.inspect();
            }
            List<Slot> missing = cut.restorable(address, found);
            for (Slot slot : missing) {
                card.createPartition(slot);
            }
            return missing;
        });
        if (!made.isEmpty()) {
            LOG.info("GPU {}: made its layout's partitions again: {}", address, made);
        }
    }

    private boolean maySwitch(PciAddress address, Card card) throws IOException {
        return card.modeLock() == null
                && card.partitions().isEmpty()
                && hardware.modes().isWorthTrying(address)
                && hardware.records().ledger().holdsOn(address).stream()
                        .allMatch(hold -> (hold.hardware().slot() != null) != card.partitioned());
    }

    /** A claim that came back before the layout has cut its partition itself, and would destroy it on leaving. */
    private void adopt(PciAddress address, Cut cut) throws IOException {
        for (ClaimRecord record : hardware.records().ledger().records()) {
            for (Hold hold : record.holdsOn(address)) {
                Slot slot = hold.hardware().slot();
                if (hold.made() && slot != null && cut.slots().contains(slot)) {
                    hardware.records().amend(record.claim(), hold.device(), held -> held.withMade(false));
                }
            }
        }
    }

    private <T> T locked(PciAddress address, Work<T> work) throws AdapterException, IOException {
        try (LockedCards locked = hardware.lock(address)) {
            return work.on(locked.get(address));
        } catch (TimeoutException e) {
            throw new AdapterException(Reason.BUSY, String.valueOf(e.getMessage()), e);
        }
    }
}
