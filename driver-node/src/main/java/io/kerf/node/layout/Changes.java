package io.kerf.node.layout;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.kerf.api.adapter.AdapterException;
import io.kerf.api.adapter.AdapterException.Reason;
import io.kerf.api.device.PciAddress;
import io.kerf.node.layout.Journal.Change;
import io.kerf.node.records.Ledger;
import io.kerf.node.time.Deadline;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Takes a change from the withdrawal of its GPUs to its end, or back. Each call goes as far as it can for now. */
final class Changes {
    private static final Duration POLL = Duration.ofMillis(250);

    private final LayoutSettings settings;
    private final JournalFile file;
    private final Hardware hardware;
    private final Cutter cutter;
    private final NodeLabels labels;
    private final Path bootId;
    private @Nullable Change rebootRequested;

    Changes(LayoutSettings settings, JournalFile file, Hardware hardware, NodeLabels labels, Path bootId) {
        this.settings = settings;
        this.file = file;
        this.hardware = hardware;
        this.cutter = new Cutter(settings.scheme(), hardware);
        this.labels = labels;
        this.bootId = bootId;
    }

    /** Withdraws the GPUs, which has the controller evict their pods, and goes on if they are vacant. */
    void drain(Journal earlier, Plan.Ready plan) throws IOException, AdapterException {
        Goal goal = plan.goal();
        long now = Instant.now().getEpochSecond();
        long since = earlier.change() != null && earlier.change().goal().isLike(goal)
                ? earlier.change().since()
                : now;
        var change =
                new Change(goal, plan.changing().stream().map(Seat::address).toList(), since, Map.of(), "");
        labels.report(Report.pending(
                goal.name(),
                "emptying and cutting "
                        + plan.changing().stream().map(Seat::toString).collect(joining(", "))));
        Journal journal = save(earlier, earlier.with(change));

        Map<PciAddress, Cut> before = new HashMap<>();
        for (PciAddress card : change.cards()) {
            cutter.ifVacant(card).ifPresent(cut -> before.put(card, cut));
        }
        if (before.size() == change.cards().size()) {
            proceed(save(journal, journal.with(change.begun(before))));
        } else if (now - since >= settings.drainTimeout().toSeconds()) {
            String cause =
                    "after %d s, %s still in use, so no GPU was changed; a PodDisruptionBudget may forbid the eviction"
                            .formatted(settings.drainTimeout().toSeconds(), inUse(plan));
            save(journal, journal.with(null).failed(goal, cause));
            labels.report(Report.failed(goal.name(), cause));
        }
    }

    private static String inUse(Plan.Ready plan) {
        return plan.changing().stream()
                .flatMap(seat -> seat.sight() instanceof Seat.Seen seen ? seen.holders().stream() : Stream.empty())
                .distinct()
                .limit(10)
                .reduce((some, more) -> some + ", " + more)
                .map("the devices of %s are"::formatted)
                .orElse("a device that the kubelet has assigned is");
    }

    /** False if no drain is under way. Otherwise returns at the deadline, or as soon as the GPUs are vacant. */
    boolean awaitVacancy(Deadline deadline) throws IOException, InterruptedException {
        Change change = file.read().change();
        if (change == null || change.hasBegun()) {
            return false;
        }
        do {
            Thread.sleep(POLL);
        } while (!deadline.hasPassed() && isHeld(change, hardware.records().ledger()));
        return true;
    }

    private static boolean isHeld(Change change, Ledger ledger) {
        return change.cards().stream().anyMatch(card -> !ledger.holdsOn(card).isEmpty());
    }

    /** For a change that has begun, in this process or in one that died. */
    void proceed(Journal journal) throws IOException {
        Change change = requireNonNull(journal.change());
        String name = change.goal().name();
        if (journal.failure() != null) {
            restore(journal);
            return;
        }
        try {
            if (!change.rebootFrom().isEmpty() && change.rebootFrom().equals(boot())) {
                reboot(change);
            } else if (cut(change)) {
                save(journal, journal.succeeded(change.goal()));
                labels.report(Report.success(name));
            } else {
                proceed(save(journal, journal.with(change.awaitingEndOf(boot()))));
            }
        } catch (AdapterException e) {
            if (e.reason() == Reason.DRIVER_UNAVAILABLE) {
                labels.report(Report.pending(name, String.valueOf(e.getMessage())));
            } else {
                boolean rebooted =
                        !change.rebootFrom().isEmpty() && !change.rebootFrom().equals(boot());
                restore(save(
                        journal,
                        journal.failed(change.goal(), (rebooted ? "even after a reboot, " : "") + e.getMessage())));
            }
        }
    }

    /** False if a GPU awaits a reboot. A change gets one, so that a GPU which will not switch causes no loop of them. */
    private boolean cut(Change change) throws AdapterException, IOException {
        boolean mayReboot = settings.reboot() != null && change.rebootFrom().isEmpty();
        boolean done = true;
        for (PciAddress card : change.cards()) {
            done &= cutter.cut(card, change.goal().cutOf(card).orElseThrow(), mayReboot);
        }
        return done;
    }

    private void reboot(Change change) throws AdapterException, IOException {
        labels.report(Report.rebooting(change.goal().name()));
        if (change.equals(rebootRequested)) {
            return;
        }
        LayoutSettings.Reboot reboot = settings.reboot();
        if (reboot == null) {
            throw new AdapterException(Reason.FAILED, "it needs a reboot, which is no longer allowed");
        }
        for (PciAddress card : change.cards()) {
            cutter.setModeAtBoot(card, change.goal().cutOf(card).orElseThrow().partitioned());
        }
        try {
            reboot.request();
        } catch (IOException e) {
            throw new AdapterException(Reason.FAILED, "cannot reboot the node: " + e.getMessage(), e);
        }
        rebootRequested = change;
    }

    /** A GPU that may yet be put back stays withdrawn, and is tried again. */
    private void restore(Journal journal) throws IOException {
        Change change = requireNonNull(journal.change());
        Journal.Failure failure = requireNonNull(journal.failure());
        Map<PciAddress, AdapterException> troubles = putBack(change);
        List<PciAddress> left = troubles.keySet().stream()
                .filter(card -> requireNonNull(troubles.get(card)).reason() != Reason.UNSUPPORTED)
                .toList();
        String cause = failure.message() + "; " + outcome(troubles);
        save(journal, left.isEmpty() ? journal.with(null).failed(change.goal(), cause) : journal.with(change.on(left)));
        labels.report(Report.failed(change.goal().name(), cause));
    }

    /** For a change that has begun and is no longer wanted. What cannot be put back at once is left to the next request. */
    Journal abandon(Journal journal) throws IOException {
        Change change = requireNonNull(journal.change());
        Map<PciAddress, AdapterException> troubles = putBack(change);
        labels.tell(
                !troubles.isEmpty(),
                "LayoutAbandoned",
                "the layout %s is no longer wanted; %s".formatted(change.goal().name(), outcome(troubles)));
        return save(journal, journal.with(null));
    }

    private Map<PciAddress, AdapterException> putBack(Change change) throws IOException {
        rebootRequested = null;
        Map<PciAddress, AdapterException> troubles = new TreeMap<>();
        for (PciAddress card : change.cards()) {
            try {
                if (!change.rebootFrom().isEmpty()) {
                    cutter.keepModeAtBoot(card);
                }
                cutter.cut(card, requireNonNull(change.before().get(card)), false);
            } catch (AdapterException e) {
                troubles.put(card, e);
            }
        }
        return troubles;
    }

    private static String outcome(Map<PciAddress, AdapterException> troubles) {
        return troubles.isEmpty()
                ? "the earlier layout is back"
                : troubles.values().stream()
                        .map(AdapterException::getMessage)
                        .collect(joining("; ", "the earlier layout is not back: ", ""));
    }

    /** Saves, and has the GPUs reported anew whose withdrawal begins or ends by it. */
    Journal save(Journal earlier, Journal journal) throws IOException {
        file.save(journal);
        if (!journal.equals(earlier)) {
            hardware.onChange()
                    .accept(Stream.of(earlier, journal)
                            .flatMap(each -> Stream.ofNullable(each.change()))
                            .flatMap(change -> change.cards().stream())
                            .toList());
        }
        return journal;
    }

    private String boot() throws IOException {
        return Files.readString(bootId).strip();
    }
}
