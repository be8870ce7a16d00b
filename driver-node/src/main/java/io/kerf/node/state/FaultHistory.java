package io.kerf.node.state;

import static java.util.Objects.requireNonNull;

import io.kerf.api.Names;
import io.kerf.api.adapter.Diagnosis;
import io.kerf.api.adapter.Diagnosis.Recovery;
import io.kerf.api.adapter.Fault;
import io.kerf.api.device.Slot;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;

/**
 * The faults that one GPU has not got over. Hardware tells of a fault once, and never that it has passed.
 *
 * @param epoch the boot, GPU and driver in which they struck; they end with any of these
 * @param entries at most one for the GPU and one for each slot
 */
record FaultHistory(String epoch, List<Entry> entries) {
    /** A driver may ask for a recovery only some time after the fault, and a GPU that keeps failing must not flap. */
    static final Duration QUIET = Duration.ofSeconds(30);

    /**
     * @param fault the first, since later ones tend to follow from it
     * @param recovering whether the driver has asked for a recovery since the last
     */
    record Entry(Fault fault, Instant lastStruck, boolean recovering) {
        Entry {
            requireNonNull(fault, "fault");
            requireNonNull(lastStruck, "lastStruck");
        }
    }

    FaultHistory {
        requireNonNull(epoch, "epoch");
        entries = List.copyOf(entries);
    }

    static FaultHistory blank(String epoch) {
        return new FaultHistory(epoch, List.of());
    }

    /** Drops what belongs to another epoch, or to a partition that is gone. */
    FaultHistory within(String present, List<Slot> partitions) {
        return new FaultHistory(
                present,
                entries.stream()
                        .filter(entry -> epoch.equals(present))
                        .filter(entry -> entry.fault().slot() == null
                                || partitions.contains(entry.fault().slot()))
                        .toList());
    }

    FaultHistory with(List<Fault> faults, Instant now) {
        List<Entry> next = new ArrayList<>(entries);
        for (Fault fault : faults) {
            if (next.stream().noneMatch(entry -> sameScope(entry, fault))) {
                next.add(new Entry(fault, now, false));
            }
            next.replaceAll(entry -> sameScope(entry, fault) ? new Entry(entry.fault(), now, false) : entry);
        }
        return new FaultHistory(epoch, next);
    }

    private static boolean sameScope(Entry entry, Fault fault) {
        return Objects.equals(entry.fault().slot(), fault.slot());
    }

    FaultHistory after(Recovery recovery, Instant now) {
        return new FaultHistory(
                epoch,
                switch (recovery) {
                    case UNKNOWN -> entries;
                    case NEEDED ->
                        entries.stream()
                                .map(entry -> new Entry(entry.fault(), entry.lastStruck(), true))
                                .toList();
                    case NOT_NEEDED ->
                        entries.stream().filter(entry -> !isOver(entry, now)).toList();
                });
    }

    /** That the GPU needs no recovery says nothing of a partition. */
    private static boolean isOver(Entry entry, Instant now) {
        return entry.recovering()
                || (entry.fault().slot() == null
                        && Duration.between(entry.lastStruck(), now).abs().compareTo(QUIET) >= 0);
    }

    GpuHealth health(Diagnosis diagnosis) {
        List<Fault> faults = entries.stream().map(Entry::fault).toList();
        List<Fault> confined =
                faults.stream().filter(each -> each.slot() != null).toList();
        Optional<Fault> cause = faults.stream()
                .filter(each -> each.slot() == null)
                .findFirst()
                .or(() -> confined.stream()
                        .filter(_ -> diagnosis.recovery() == Recovery.NEEDED)
                        .findFirst());
        return new GpuHealth(
                cause.map(found -> explain(found, diagnosis)).orElse(diagnosis.fault()),
                confined,
                diagnosis.notReady());
    }

    private static Fault explain(Fault cause, Diagnosis diagnosis) {
        StringBuilder message = new StringBuilder(cause.message());
        if (cause.slot() != null) {
            message.append(" in partition ").append(cause.slot());
        }
        if (diagnosis.fault() != null) {
            message.append("; ").append(diagnosis.fault().message());
        }
        if (diagnosis.recovery() == Recovery.UNKNOWN) {
            message.append("; this driver does not tell when a GPU has recovered, so reboot the node,")
                    .append(" or reset the GPU while the node is labelled " + Names.MAINTENANCE_LABEL + "=true");
        }
        return Fault.ofCard(cause.reason(), message.toString());
    }
}
