package io.kerf.node.records;

import static java.util.Objects.requireNonNull;

import io.kerf.api.device.DeviceName;
import io.kerf.api.device.PciAddress;
import io.kerf.api.device.Strategy;
import io.kerf.api.state.Capacity;
import io.kerf.api.state.Tenant;
import io.kerf.api.state.Usage;
import java.util.List;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/**
 * What the node does, or is about to do, for one claim. It states intent: only the hardware says what exists.
 *
 * @param pods the UIDs of the pods that the claim was last seen reserved for
 * @param holds none for devices with admin access
 */
public record ClaimRecord(ClaimRef claim, List<String> pods, List<Hold> holds, Phase phase) {
    public enum Phase {
        /** The kubelet has given an MPS replica to a container that may not start yet. Nothing is set up for it. */
        WAITING,
        PREPARED,
        /** The claim is gone, and what it held waits for its GPU to answer, or for room on the disk. */
        RELEASED
    }

    public ClaimRecord {
        requireNonNull(claim, "claim");
        pods = List.copyOf(pods);
        holds = List.copyOf(holds);
    }

    public boolean released() {
        return phase == Phase.RELEASED;
    }

    /** What one of its devices counts for. Only an owner that may have a container has a tenant. */
    public Usage usage(Hold hold) {
        Capacity capacity = released() ? Capacity.NONE : new Capacity(hold.percent(), 0, hold.mpsClients());
        if (phase != Phase.PREPARED || hold.device().strategy() != Strategy.MPS) {
            return new Usage(claim.owner(), hold.device(), capacity, null);
        }
        String group = hold.tenantGroup();
        Tenant tenant = group == null ? new Tenant.Namespace(claim.namespace()) : new Tenant.Group(group);
        return new Usage(claim.owner(), hold.device(), capacity, tenant);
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

    public ClaimRecord with(List<Hold> otherHolds, Phase otherPhase) {
        return new ClaimRecord(claim, pods, otherHolds, otherPhase);
    }

    ClaimRecord withHold(DeviceName device, UnaryOperator<Hold> change) {
        return with(
                holds.stream()
                        .map(hold -> hold.device().equals(device) ? change.apply(hold) : hold)
                        .toList(),
                phase);
    }

    /** No partition or binding outlives a boot, so one that is where the record says is someone else's now. */
    ClaimRecord afterReboot() {
        return with(holds.stream().map(Hold::afterReboot).toList(), phase);
    }
}
