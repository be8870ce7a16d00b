package io.kerf.node.layout;

import io.kerf.api.adapter.AdapterException;
import io.kerf.api.adapter.Card;
import io.kerf.api.device.PciAddress;
import io.kerf.api.device.PciInfo;
import io.kerf.api.device.Profile;
import io.kerf.api.layout.LayoutScheme;
import io.kerf.api.layout.PciModel;
import io.kerf.node.hardware.LockedCard;
import io.kerf.node.hardware.LockedCards;
import io.kerf.node.records.Ledger;
import io.kerf.node.vfio.Absence;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeoutException;

/** Looks at one vendor's GPUs. An excluded GPU has no seat, but keeps its index. Used by one thread. */
final class Seats {
    private final LayoutScheme scheme;
    private final Hardware hardware;
    private final Map<PciModel, List<Profile>> profiles = new HashMap<>();

    Seats(LayoutScheme scheme, Hardware hardware) {
        this.scheme = scheme;
        this.hardware = hardware;
    }

    List<Seat> look() throws IOException {
        List<PciInfo> cards = onBus();
        List<Seat> seats = new ArrayList<>();
        for (PciInfo pci : cards) {
            PciModel model = model(pci);
            // A GPU that is excluded by its UUID is recognised only by the look.
            Seat.Sight sight = isExcluded(pci) ? null : look(pci.address(), model);
            if (sight != null && !isExcluded(pci)) {
                List<Profile> known = profiles.getOrDefault(model, scheme.knownProfiles(model));
                seats.add(new Seat(cards.indexOf(pci), pci.address(), model, known, sight));
            }
        }
        return seats;
    }

    /** The models that have answered so far. The GPUs are asked only while one of them has not. */
    Map<PciModel, List<Profile>> models(List<PciInfo> cards) throws IOException {
        List<PciModel> present = new ArrayList<>();
        for (PciInfo pci : cards) {
            if (!isExcluded(pci)) {
                present.add(model(pci));
            }
        }
        if (!profiles.keySet().containsAll(present)) {
            look();
        }
        profiles.keySet().retainAll(present);
        return Map.copyOf(profiles);
    }

    private Seat.Sight look(PciAddress address, PciModel model) throws IOException {
        try (LockedCards locked = hardware.lock(address)) {
            Ledger ledger = hardware.records().ledger();
            if (hardware.passthrough().absence(address, ledger).orElse(null) instanceof Absence.Lent lent) {
                return new Seat.Lent(lent.claim());
            }
            LockedCard lockedCard = locked.get(address);
            Card card = lockedCard.inspect();
            hardware.exclusions().identify(address, card.uuid());
            boolean hidden = !card.partitioned()
                    && card.capabilities().partitionSupport() != null
                    && card.capabilities().profiles().isEmpty();
            profiles.put(
                    model,
                    hidden ? scheme.knownProfiles(model) : card.capabilities().profiles());
            return new Seat.Seen(
                    card,
                    Cut.atRest(address, card, ledger),
                    holders(address, ledger),
                    card.modeLock() != null && lockedCard.switchesAtBoot(scheme));
        } catch (AdapterException | TimeoutException e) {
            return new Seat.Silent(String.valueOf(e.getMessage()));
        }
    }

    private static List<String> holders(PciAddress address, Ledger ledger) {
        return ledger.records().stream()
                .filter(record -> record.cards().contains(address))
                .map(record -> record.claim().name().isEmpty()
                        ? "a pod that is starting"
                        : record.claim().namespace() + "/" + record.claim().name())
                .distinct()
                .toList();
    }

    List<PciInfo> onBus() throws IOException {
        return hardware.bus().scan().stream()
                .filter(pci -> pci.vendorID().equals(scheme.vendor().pciId()))
                .toList();
    }

    private PciModel model(PciInfo pci) {
        return new PciModel(pci.vendorID(), pci.deviceID(), hardware.bus().subsystemOf(pci.address()));
    }

    /** By a value, or by an administrator who keeps it on vfio-pci. */
    private boolean isExcluded(PciInfo pci) throws IOException {
        PciAddress card = pci.address();
        return hardware.exclusions().whyExcluded(card).isPresent()
                || (hardware.passthrough().isOnVfio(card)
                        && hardware.passthrough()
                                .absence(card, hardware.records().ledger())
                                .filter(absence -> absence instanceof Absence.Kept
                                        || (absence instanceof Absence.Lent lent && lent.kept()))
                                .isPresent());
    }
}
