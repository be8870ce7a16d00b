package io.kerf.node.layout;

import static java.util.Objects.requireNonNull;

import io.kerf.api.adapter.Card;
import io.kerf.api.device.DeviceId;
import io.kerf.api.device.PciAddress;
import io.kerf.kube.v1alpha1.PhysicalGPUStatus;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Tells which GPUs a layout keeps from new claims. Ask under the GPU's lock. */
public final class Withdrawals {
    /** For a node that has layouts turned off. */
    public static final Withdrawals NONE = new Withdrawals(null);

    private final @Nullable JournalFile journal;

    /** The reason and message of a GPU's condition. */
    public record Withdrawal(String reason, String message) {}

    private Withdrawals(@Nullable JournalFile journal) {
        this.journal = journal;
    }

    public static Withdrawals in(Path state) {
        return new Withdrawals(new JournalFile(state));
    }

    public Optional<Withdrawal> of(PciAddress address, Card card) {
        return find(DeviceId.whole(address), card);
    }

    /** While a layout comes back after a boot, the claims that had its partitions need not wait for the rest. */
    public Optional<String> objectionTo(DeviceId device, Card card) {
        return find(device, card).map(Withdrawal::message);
    }

    private Optional<Withdrawal> find(DeviceId device, Card card) {
        try {
            return journal == null ? Optional.empty() : find(journal.read(), device, card);
        } catch (IOException e) {
            return Optional.of(
                    new Withdrawal("LayoutUnknown", "cannot tell whether the GPU's layout is changing: " + e));
        }
    }

    private static Optional<Withdrawal> find(Journal journal, DeviceId device, Card card) {
        PciAddress address = device.card();
        if (journal.isChanging(address)) {
            String name = requireNonNull(journal.change()).goal().name();
            return Optional.of(new Withdrawal(
                    PhysicalGPUStatus.LAYOUT_CHANGING, "GPU %s is changing to the layout %s".formatted(address, name)));
        }
        return journal.appliedTo(address)
                .filter(cut -> device.slot() == null || !cut.slots().contains(device.slot()))
                .filter(cut -> !cut.restorable(address, card).isEmpty())
                .map(_ -> new Withdrawal(
                        "LayoutMissing",
                        "GPU %s has yet to get back the partitions of the layout %s"
                                .formatted(
                                        address,
                                        requireNonNull(journal.applied()).name())));
    }
}
