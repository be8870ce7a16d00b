package io.kerf.node.records;

import static java.util.Objects.requireNonNull;

import io.kerf.api.device.DeviceName;
import io.kerf.api.device.PciAddress;
import java.util.List;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/**
 * What the node does, or is about to do, for one claim. It states intent: only the hardware says what exists.
 *
 * @param pods the UIDs of the pods that the claim was last seen reserved for
 * @param holds none for devices with admin access
 * @param released the claim is gone, and what it held waits for its GPU to answer, or for room on the disk
 */
public record ClaimRecord(ClaimRef claim, List<String> pods, List<Hold> holds, boolean released) {
    public ClaimRecord {
        requireNonNull(claim, "claim");
        pods = List.copyOf(pods);
        holds = List.copyOf(holds);
    }

    public List<PciAddress> cards() {
        return holds.stream()
                .map(hold -> hold.hardware().card())
                .distinct()
                .sorted()
                .toList();
    }

    public List<Hold> holdsOn(PciAddress card) {
        return holds.stream()
                .filter(hold -> hold.hardware().card().equals(card))
                .toList();
    }

    public Optional<Handover> handoverOf(PciAddress card) {
        return holdsOn(card).stream()
                .flatMap(hold -> Stream.ofNullable(hold.handover()))
                .findFirst();
    }

    public ClaimRecord with(List<Hold> otherHolds, boolean nowReleased) {
        return new ClaimRecord(claim, pods, otherHolds, nowReleased);
    }

    ClaimRecord withHold(DeviceName device, UnaryOperator<Hold> change) {
        return with(
                holds.stream()
                        .map(hold -> hold.device().equals(device) ? change.apply(hold) : hold)
                        .toList(),
                released);
    }

    /** No partition or binding outlives a boot, so one that is where the record says is someone else's now. */
    ClaimRecord afterReboot() {
        return with(holds.stream().map(Hold::afterReboot).toList(), released);
    }
}
