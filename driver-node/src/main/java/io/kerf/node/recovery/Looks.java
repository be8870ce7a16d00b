package io.kerf.node.recovery;

import io.kerf.api.adapter.AdapterException;
import io.kerf.api.adapter.Card;
import io.kerf.api.device.PciAddress;
import io.kerf.node.hardware.Cards;
import io.kerf.node.hardware.Exclusions;
import io.kerf.node.hardware.LockedCards;
import io.kerf.node.hardware.PciBus;
import io.kerf.node.records.ClaimRecord;
import io.kerf.node.time.Deadline;
import io.kerf.node.vfio.Passthrough;
import java.io.IOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeoutException;
import java.util.function.Function;

/** Takes looks at claims, and inspects each GPU once for all of them. */
public final class Looks {
    private final Cards cards;
    private final PciBus bus;
    private final Exclusions exclusions;
    private final Passthrough passthrough;
    private final Function<PciAddress, Optional<Card>> reported;
    private final Duration timeout;
    private final Map<PciAddress, Optional<Card>> inspected = new HashMap<>();

    /** For a node without an inventory. */
    public Looks(Cards cards, PciBus bus, Exclusions exclusions, Passthrough passthrough, Duration timeout) {
        this(cards, bus, exclusions, passthrough, _ -> Optional.empty(), timeout);
    }

    /** The function gives each GPU as the inventory last saw it. */
    public Looks(
            Cards cards,
            PciBus bus,
            Exclusions exclusions,
            Passthrough passthrough,
            Function<PciAddress, Optional<Card>> reported,
            Duration timeout) {
        this.reported = reported;
        this.passthrough = passthrough;
        this.exclusions = exclusions;
        this.cards = cards;
        this.bus = bus;
        this.timeout = timeout;
    }

    void forget() {
        inspected.clear();
    }

    /** It is as old as the last report, and so can show that nothing has changed but not what has. */
    Optional<Look> lastAt(ClaimRecord record, boolean hasSpec) {
        return record.holds().stream().anyMatch(hold -> hold.handover() != null)
                ? Optional.empty()
                : Look.of(record, hasSpec, reported);
    }

    Optional<Look> at(ClaimRecord record, boolean hasSpec) throws IOException {
        boolean bound = true;
        for (PciAddress card : record.cards()) {
            if (record.handoverOf(card).isPresent()) {
                if (isOutOfReach(card)) {
                    return Optional.empty();
                }
                bound &= passthrough.isOnVfio(card);
            }
        }
        return Look.of(record, hasSpec && bound, card -> inspected.computeIfAbsent(card, this::inspect));
    }

    /** Reporting a GPU that does not answer is the inventory's job. */
    private Optional<Card> inspect(PciAddress address) {
        if (isOutOfReach(address)) {
            return Optional.empty();
        }
        try (LockedCards locked = cards.lock(List.of(address), Deadline.after(timeout))) {
            return Optional.of(locked.get(address).inspect());
        } catch (AdapterException | IOException | TimeoutException e) {
            return Optional.empty();
        }
    }

    private boolean isOutOfReach(PciAddress card) {
        return bus.lacks(card) || exclusions.whyExcluded(card).isPresent();
    }
}
