package io.kerf.node.inventory;

import io.kerf.api.adapter.AdapterException;
import io.kerf.api.adapter.Card;
import io.kerf.api.adapter.Vendor;
import io.kerf.api.device.PciAddress;
import io.kerf.node.cluster.Standing;
import io.kerf.node.hardware.Cards;
import io.kerf.node.hardware.Exclusions;
import io.kerf.node.hardware.LockedCard;
import io.kerf.node.hardware.LockedCards;
import io.kerf.node.hardware.ModeSwitches;
import io.kerf.node.hardware.Samples;
import io.kerf.node.health.Examiner;
import io.kerf.node.health.Health;
import io.kerf.node.health.HealthBoard;
import io.kerf.node.layout.LayoutBlocks;
import io.kerf.node.records.ClaimRecords;
import io.kerf.node.records.ClaimRef;
import io.kerf.node.records.Ledger;
import io.kerf.node.time.Deadline;
import io.kerf.node.vfio.Absence;
import io.kerf.node.vfio.Passthrough;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeoutException;
import java.util.function.Function;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Looks at GPUs, and posts what it finds. */
public final class Surveyor {
    private static final Logger LOG = LoggerFactory.getLogger(Surveyor.class);

    private final Cards cards;
    private final ModeSwitches modes;
    private final ClaimRecords records;
    private final Exclusions exclusions;
    private final Examiner examiner;
    private final HealthBoard board;
    private final Passthrough passthrough;
    private final LayoutBlocks withdrawals;
    private final Samples samples;
    private final Duration timeout;

    private final boolean expectsPassthrough;
    private final LateCards late;

    /** A GPU and the records at one moment. */
    record Survey(Observation observation, Ledger ledger) {}

    public Surveyor(
            Cards cards,
            ModeSwitches modes,
            ClaimRecords records,
            Exclusions exclusions,
            Examiner examiner,
            HealthBoard board,
            Passthrough passthrough,
            LayoutBlocks withdrawals,
            Samples samples,
            boolean expectsPassthrough,
            Duration timeout) {
        this.cards = cards;
        this.modes = modes;
        this.records = records;
        this.exclusions = exclusions;
        this.examiner = examiner;
        this.board = board;
        this.passthrough = passthrough;
        this.withdrawals = withdrawals;
        this.samples = samples;
        this.expectsPassthrough = expectsPassthrough;
        this.late = new LateCards(passthrough);
        this.timeout = timeout;
    }

    /** Empty while it is not known whether the GPU may be asked. */
    Optional<Survey> survey(PciAddress address, Standing standing) throws IOException, TimeoutException {
        Optional<Observation> excluded = excluded(address);
        Optional<Survey> survey = excluded.isPresent()
                ? unasked(excluded.get())
                : switch (standing) {
                    case Standing.Unknown() -> Optional.empty();
                    case Standing.Rival(String message) -> unasked(new Observation.Ceded("OtherDriver", message));
                    case Standing.Maintenance maintenance -> unasked(pause(address, maintenance));
                    case Standing.Free() -> Optional.of(inspect(address));
                };
        survey.ifPresent(found -> board.post(
                address, found.observation().finding(), found.ledger().holdsOn(address)));
        return survey;
    }

    List<PciAddress> heldCards() throws IOException {
        return records.ledger().records().stream()
                .flatMap(record -> record.cards().stream())
                .distinct()
                .toList();
    }

    private Optional<Observation> excluded(PciAddress address) {
        return exclusions.whyExcluded(address).map(why -> new Observation.Ceded("Excluded", why));
    }

    private Optional<Survey> unasked(Observation observation) throws IOException {
        return Optional.of(new Survey(observation, records.ledger()));
    }

    /** The reason is Maintenance only once the driver has been let go, so that a script can wait for it. */
    private Observation pause(PciAddress address, Standing.Maintenance maintenance) {
        modes.reconsider(address);
        late.forget(address);
        if (maintenance.byAdministrator()) {
            examiner.forgive(address);
        }
        String obstacle;
        try {
            if (cards.disconnect(cards.vendors().of(address))) {
                return new Observation.Paused("Maintenance", maintenance.message());
            }
            obstacle = "a call to it is still running";
        } catch (AdapterException e) {
            obstacle = e.getMessage();
        }
        return new Observation.Paused(
                "DriverStillHeld",
                "%s, but Kerf has not let go of the driver yet: %s".formatted(maintenance.message(), obstacle));
    }

    /** GPU and records are read under one lock, or a partition that Kerf is making or removing could pass as fixed. */
    private Survey inspect(PciAddress address) throws IOException, TimeoutException {
        LockedCards locked = cards.lock(List.of(address), Deadline.after(timeout));
        try (locked) {
            Ledger ledger = records.ledger();
            Optional<Absence> absence = passthrough.absence(address, ledger);
            if (absence.isPresent()) {
                late.forget(address);
                return new Survey(describe(address, absence.get(), passthrough), ledger);
            }
            Observation observation = observe(locked.get(address), ledger);
            if (observation instanceof Observation.Answered) {
                samples.begin(locked.get(address));
            }
            return new Survey(observation, ledger);
        }
    }

    static Observation describe(PciAddress card, Absence absence, Passthrough passthrough) throws IOException {
        return switch (absence) {
            case Absence.Lent(ClaimRef claim, boolean kept) ->
                new Observation.OnVfio(kept, "the GPU is passed through to claim " + claim);
            case Absence.Returning(ClaimRef claim) ->
                unavailable("the kernel has not given the GPU back after claim %s; something may still use it"
                        .formatted(claim));
            case Absence.Kept() ->
                passthrough
                        .obstacle(card, List.of(card))
                        .map(Surveyor::unavailable)
                        .orElse(new Observation.OnVfio(
                                true, "the GPU is bound to vfio-pci, and serves only virtual machines"));
        };
    }

    private static Observation unavailable(String message) {
        return new Observation.Failed(AdapterException.Reason.DRIVER_UNAVAILABLE, message);
    }

    private Observation observe(LockedCard locked, Ledger ledger) throws IOException {
        PciAddress address = locked.address();
        try {
            Card card = late.inspect(locked);
            exclusions.identify(address, card.uuid());
            Optional<Observation> withheld = excluded(address)
                    .or(() -> withdrawals
                            .of(address, card)
                            .map(why -> new Observation.Paused(why.reason(), why.message())));
            return withheld.isPresent()
                    ? withheld.get()
                    : examine(locked, card, ledger.holdsOn(address).isEmpty());
        } catch (AdapterException e) {
            if (e.reason() == AdapterException.Reason.DRIVER_UNAVAILABLE) {
                modes.reconsider(address);
            }
            return new Observation.Failed(e.reason(), String.valueOf(e.getMessage()));
        }
    }

    private Observation examine(LockedCard locked, Card seen, boolean unclaimed) throws AdapterException, IOException {
        PciAddress address = locked.address();
        Card card = seen;
        Health health = examiner.examine(locked, card);
        boolean idle = unclaimed && card.partitions().isEmpty();
        if (idle && health.card() == null && card.modeLock() == null && modes.retry(locked, card.partitioned())) {
            card = locked.inspect();
            health = examiner.examine(locked, card);
        }
        boolean onlyForGuests = health.notReady() != null
                && expectsPassthrough
                && idle
                && !card.partitioned()
                && passthrough.obstacle(address, List.of(address)).isEmpty();
        return new Observation.Answered(card, health, modes.refusal(address), onlyForGuests);
    }

    /** Warns of exclusions that match none of the node's GPUs. */
    void reviewExclusions(List<PciAddress> present) {
        if (!present.isEmpty()) {
            exclusions
                    .newlyUnmatched(present)
                    .forEach(entry -> LOG.warn("the entry {} of node.excludeCards matches no GPU of this node", entry));
        }
    }

    /** Lets go of each driver that none of the node's GPUs needs. One that will not be let go keeps no other. */
    void dropUnneededDrivers(List<PciAddress> present, Function<Vendor, Standing> standings) throws AdapterException {
        List<Vendor> inUse = cards.vendors()
                .of(present.stream().filter(card -> excluded(card).isEmpty()).toList());
        AdapterException failure = null;
        for (Vendor vendor : cards.vendors().all()) {
            try {
                if (!inUse.contains(vendor) || !(standings.apply(vendor) instanceof Standing.Free)) {
                    cards.disconnect(vendor);
                }
            } catch (AdapterException e) {
                failure = e;
            }
        }
        if (failure != null) {
            throw failure;
        }
    }
}
