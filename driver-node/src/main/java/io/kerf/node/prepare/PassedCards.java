package io.kerf.node.prepare;

import io.kerf.api.adapter.AdapterException;
import io.kerf.api.adapter.Card;
import io.kerf.api.device.Capabilities;
import io.kerf.api.device.PciAddress;
import io.kerf.cdi.ContainerEdits;
import io.kerf.node.hardware.LockedCard;
import io.kerf.node.hardware.LockedCards;
import io.kerf.node.records.ClaimRecords;
import io.kerf.node.records.ClaimRef;
import io.kerf.node.records.Handover;
import io.kerf.node.records.Hold;
import io.kerf.node.vfio.Absence;
import io.kerf.node.vfio.Passthrough;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** The steps of a prepare that concern GPUs which are passed through, or are about to be. */
final class PassedCards {
    /** What the planner sees of a GPU that its adapter cannot: whole, and empty. */
    private static final Card AWAY = new Card("", "", Capabilities.unknown(""), "", false, null, List.of());

    private final Passthrough passthrough;
    private final ClaimRecords records;

    PassedCards(Passthrough passthrough, ClaimRecords records) {
        this.passthrough = passthrough;
        this.records = records;
    }

    /** Refuses what can never work, before anything is asked or changed. */
    void check(Allocation allocation) throws ClaimException, IOException {
        for (Grant grant : allocation.grants()) {
            PciAddress card = grant.hardware().card();
            if (grant.passthrough()) {
                DeviceMetadata.pathInContainer(allocation, grant.request());
                Optional<String> obstacle = passthrough.obstacle(card, allocation.passedThrough());
                if (obstacle.isPresent()) {
                    throw new ClaimException(obstacle.get());
                }
            } else if (allocation.passedThrough().contains(card)) {
                throw new ClaimException(
                        "device %s is on a GPU that the same claim passes through".formatted(grant.device()));
            }
        }
    }

    /** The adapter's view of the GPU, if it has one. */
    Card inspect(Allocation allocation, LockedCard card) throws ClaimException, AdapterException, IOException {
        PciAddress address = card.address();
        Optional<Absence> absence =
                passthrough.isWithHost(address) ? Optional.empty() : passthrough.absence(address, records.ledger());
        if (absence.isEmpty()) {
            return card.inspect();
        }
        String state = switch (absence.get()) {
            case Absence.Lent lent
            when isAnother(lent.claim(), allocation) -> "is passed through to claim " + lent.claim();
            case Absence.Returning(ClaimRef claim)
            when isAnother(claim, allocation) -> "has yet to come back from claim " + claim;
            default ->
                allocation.passedThrough().contains(address)
                        ? ""
                        : "is bound to vfio-pci, and can only be passed through";
        };
        if (!state.isEmpty()) {
            throw new ClaimException("GPU %s %s".formatted(address, state));
        }
        return AWAY;
    }

    private static boolean isAnother(ClaimRef claim, Allocation allocation) {
        return !claim.uid().equals(allocation.claim().uid());
    }

    /** The holds, with how each GPU that is passed through was found. */
    List<Hold> withHandovers(Allocation allocation, List<Hold> holds, LockedCards locked)
            throws AdapterException, IOException {
        List<Hold> all = new ArrayList<>();
        for (Hold hold : holds) {
            PciAddress card = hold.hardware().card();
            all.add(
                    allocation.passedThrough().contains(card)
                            ? hold.withHandover(passthrough.survey(
                                    locked.get(card), recorded(allocation, card).orElse(null)))
                            : hold);
        }
        return all;
    }

    /** Returns the VFIO nodes of each GPU. */
    Map<PciAddress, ContainerEdits> handOver(Allocation allocation, LockedCards locked)
            throws AdapterException, IOException {
        Map<PciAddress, ContainerEdits> nodes = new HashMap<>();
        for (PciAddress card : allocation.passedThrough()) {
            nodes.put(
                    card,
                    passthrough.handOver(
                            locked.get(card), recorded(allocation, card).orElseThrow()));
        }
        return nodes;
    }

    private Optional<Handover> recorded(Allocation allocation, PciAddress card) throws IOException {
        return records.find(allocation.claim()).flatMap(record -> record.handoverOf(card));
    }
}
