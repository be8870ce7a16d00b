package io.kerf.node.prepare;

import static java.util.Objects.requireNonNull;

import io.kerf.api.adapter.Card;
import io.kerf.api.device.Capabilities;
import io.kerf.api.device.DeviceId;
import io.kerf.api.device.DeviceName;
import io.kerf.api.device.Partition;
import io.kerf.api.device.PciAddress;
import io.kerf.api.device.Slot;
import io.kerf.api.device.Strategy;
import io.kerf.node.records.ClaimRecord;
import io.kerf.node.records.Hold;
import io.kerf.node.records.Ledger;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;

/**
 * The node's last word on an allocation. The scheduler can give one device to two claims, and does not know of
 * partitions made a moment ago, so nothing that it decided is taken on trust.
 */
final class Referee {
    private final Allocation allocation;
    private final Map<PciAddress, Card> cards;
    private final Ledger ledger;

    private Referee(Allocation allocation, Map<PciAddress, Card> cards, Ledger ledger) {
        this.allocation = allocation;
        this.cards = cards;
        this.ledger = ledger;
    }

    /** The ledger includes the claim's own record, if it has been prepared before. */
    static Verdict decide(Allocation allocation, Map<PciAddress, Card> cards, Ledger ledger) {
        Referee referee = new Referee(allocation, cards, ledger);
        for (Grant grant : allocation.grants()) {
            Optional<String> objection =
                    grant.adminAccess() ? referee.absence(grant.hardware()) : referee.objection(grant.device());
            if (objection.isPresent()) {
                return new Verdict.Refused("device " + grant.device() + " " + objection.get());
            }
        }
        return new Verdict.Accepted(
                allocation.held().stream().map(referee::hold).toList());
    }

    private Optional<String> absence(DeviceId device) {
        return device.slot() == null
                        || card(device).partitions().stream().anyMatch(partition -> serves(partition, device))
                ? Optional.empty()
                : Optional.of("does not exist now, and admin access never creates a partition");
    }

    private Optional<String> objection(DeviceName device) {
        return unknownSlot(device.hardware())
                .or(() -> unknownStrategy(device))
                .or(() -> overlapWithinClaim(device))
                .or(() -> overlapWithHolder(device))
                .or(() -> needForChange(device.hardware()))
                .or(() -> overlapWithFixed(device.hardware()))
                .or(() -> lockedMode(device.hardware()))
                .or(() -> overbooking(device));
    }

    /** The device plugin gives out only what is there. */
    private Optional<String> needForChange(DeviceId device) {
        boolean exists = device.slot() == null
                ? !card(device).partitioned()
                : fixed(device).stream().anyMatch(partition -> serves(partition, device));
        return exists || !allocation.claim().isFromPlugin()
                ? Optional.empty()
                : Optional.of("does not exist as its GPU is cut now");
    }

    private Optional<String> unknownStrategy(DeviceName device) {
        Capabilities capabilities = card(device.hardware()).capabilities();
        Strategy strategy = device.strategy();
        return strategy == null || capabilities.strategies().contains(strategy)
                ? Optional.empty()
                : Optional.of("is shared by %s, but its GPU (%s) and driver can share only by %s"
                        .formatted(strategy, capabilities.productName(), capabilities.strategies()));
    }

    private Optional<String> unknownSlot(DeviceId device) {
        Slot slot = device.slot();
        Capabilities capabilities = card(device).capabilities();
        if (slot == null
                || hidesProfiles(card(device))
                || capabilities.geometry().has(slot)) {
            return Optional.empty();
        }
        if (capabilities.partitionSupport() == null) {
            return Optional.of(
                    "is a partition, but its GPU (%s) can only be used whole".formatted(capabilities.productName()));
        }
        return Optional.of("is not a placement of its GPU (%s), which has %s"
                .formatted(
                        capabilities.productName(),
                        capabilities.profiles().stream()
                                .map(profile -> profile.name() + " at " + profile.starts())
                                .collect(Collectors.joining(", "))));
    }

    private Optional<String> overlapWithinClaim(DeviceName device) {
        List<DeviceName> others = allocation.grants().stream()
                .filter(grant -> !grant.adminAccess())
                .map(Grant::device)
                .collect(Collectors.toCollection(ArrayList::new));
        others.remove(device);
        return others.stream()
                .filter(other -> excludes(device, other))
                .findFirst()
                .map(other -> "overlaps %s of the same claim%s".formatted(other, rule(device, other)));
    }

    private Optional<String> overlapWithHolder(DeviceName device) {
        for (ClaimRecord other : ledger.without(allocation.claim()).records()) {
            for (Hold hold : other.holds()) {
                // Claims and replicas do not count each other, so they share nothing.
                boolean otherMode =
                        other.claim().isFromPlugin() != allocation.claim().isFromPlugin();
                if (excludes(device, hold.device()) || (otherMode && device.equals(hold.device()))) {
                    return Optional.of("overlaps %s, which is %s %s %s%s"
                            .formatted(
                                    hold.device(),
                                    other.released() ? "yet to be removed after" : "held by",
                                    other.claim().isFromPlugin() ? "pod" : "claim",
                                    other.claim(),
                                    rule(device, hold.device())));
                }
            }
        }
        return Optional.empty();
    }

    /** Why two uses of the very same hardware do not go together, where that is not plain. */
    private static String rule(DeviceName device, DeviceName other) {
        if (device.equals(other) || !device.hardware().equals(other.hardware())) {
            return "";
        }
        return device.strategy() == null || other.strategy() == null
                ? "; a device is either exclusive or shared"
                : "; a device is shared by one strategy at a time";
    }

    private Optional<String> overbooking(DeviceName device) {
        if (device.strategy() == null) {
            return Optional.empty();
        }
        Hold wanted = hold(device);
        List<Hold> others = ledger.without(allocation.claim()).records().stream()
                .filter(record -> !record.released())
                .flatMap(record -> record.holds().stream())
                .filter(hold -> hold.device().equals(device))
                .toList();
        int percent = others.stream().mapToInt(Hold::percent).sum();
        if (percent + wanted.percent() > 100) {
            return Optional.of(
                    "has no room for %d percent: other claims hold %d of its 100".formatted(wanted.percent(), percent));
        }
        Card card = card(device.hardware());
        Slot slot = device.hardware().slot();
        int clients = others.stream().mapToInt(Hold::mpsClients).sum();
        int most = card.capabilities().mpsClientsOf(slot);
        return clients + wanted.mpsClients() <= most || (slot != null && hidesProfiles(card))
                ? Optional.empty()
                : Optional.of("has no room for %d more MPS clients: MPS serves %d on it, and other claims hold %d"
                        .formatted(wanted.mpsClients(), most, clients));
    }

    private Optional<String> overlapWithFixed(DeviceId device) {
        return fixed(device).stream()
                .filter(partition ->
                        !serves(partition, device) && overlap(device, new DeviceId(device.card(), partition.slot())))
                .findFirst()
                .map(partition -> "overlaps the %spartition %s, which Kerf did not make and will not destroy"
                        .formatted(partition.uuid() == null ? "unusable " : "", partition.slot()));
    }

    private Optional<String> lockedMode(DeviceId device) {
        Card card = card(device);
        boolean partitioned = device.slot() != null;
        return card.partitioned() == partitioned || card.modeLock() == null
                ? Optional.empty()
                : Optional.of("needs its GPU to %s the partitioned mode, which it cannot: %s"
                        .formatted(partitioned ? "enter" : "leave", card.modeLock()));
    }

    /** A later share inherits from its siblings: a partition that one of them made is not fixed. */
    private Hold hold(DeviceName name) {
        DeviceId device = name.hardware();
        boolean made =
                device.slot() != null && fixed(device).stream().noneMatch(partition -> serves(partition, device));
        boolean foundPartitioned = ledger.holdsOn(device.card()).stream()
                .findFirst()
                .map(Hold::foundPartitioned)
                .orElse(card(device).partitioned());
        if (name.strategy() == null) {
            return Hold.exclusive(device, made, foundPartitioned);
        }
        List<Share> shares = allocation.sharesOf(name);
        return new Hold(
                name,
                made,
                foundPartitioned,
                shares.stream().mapToInt(Share::percent).sum(),
                shares.stream().mapToInt(Share::mpsClients).sum(),
                ledger.setupOf(name).orElse(null));
    }

    private boolean excludes(DeviceName device, DeviceName other) {
        Card card = card(device.hardware());
        return overlap(device.hardware(), other.hardware())
                && device.excludes(other, card.capabilities().geometry());
    }

    private boolean overlap(DeviceId device, DeviceId other) {
        Card card = card(device);
        if (hidesProfiles(card) && device.slot() != null && other.slot() != null) {
            return device.equals(other);
        }
        return card.capabilities().geometry().overlap(device, other);
    }

    /** Older drivers list profiles only in the partitioned mode. The claim is judged again after the switch. */
    private static boolean hidesProfiles(Card card) {
        return !card.partitioned()
                && card.capabilities().partitionSupport() != null
                && card.capabilities().profiles().isEmpty();
    }

    static boolean serves(Partition partition, DeviceId device) {
        return partition.uuid() != null && partition.slot().equals(device.slot());
    }

    private List<Partition> fixed(DeviceId device) {
        return ledger.fixed(device.card(), card(device).partitions());
    }

    private Card card(DeviceId device) {
        return requireNonNull(cards.get(device.card()));
    }
}
