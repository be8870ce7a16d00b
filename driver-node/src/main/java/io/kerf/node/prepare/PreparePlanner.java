package io.kerf.node.prepare;

import static java.util.Objects.requireNonNull;

import io.kerf.api.adapter.Card;
import io.kerf.api.device.DeviceId;
import io.kerf.api.device.DeviceName;
import io.kerf.api.device.PciAddress;
import io.kerf.api.state.Capacity;
import io.kerf.api.state.Conflict;
import io.kerf.api.state.GpuState;
import io.kerf.api.state.Owner;
import io.kerf.api.state.Tenant;
import io.kerf.api.state.Usage;
import io.kerf.node.records.ClaimRecord;
import io.kerf.node.records.Hold;
import io.kerf.node.records.Ledger;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * The node's last word on an allocation. The scheduler can give one device to two claims, and does not know of
 * partitions made a moment ago, so nothing that it decided is taken on trust.
 */
final class PreparePlanner {
    private final Allocation allocation;
    private final Map<PciAddress, Card> cards;
    private final Ledger ledger;
    private final Owner owner;

    private PreparePlanner(Allocation allocation, Map<PciAddress, Card> cards, Ledger ledger) {
        this.allocation = allocation;
        this.cards = cards;
        this.ledger = ledger;
        this.owner = allocation.claim().owner();
    }

    /** The checkpoints include the owner's own, if it has been prepared before. */
    static PreparePlan plan(Allocation allocation, Map<PciAddress, Card> cards, Ledger ledger) {
        return new PreparePlanner(allocation, cards, ledger).plan();
    }

    private PreparePlan plan() {
        List<Usage> usages = new ArrayList<>(ledger.without(allocation.claim()).usages());
        for (Grant grant : allocation.grants()) {
            Optional<PreparePlan> rejection;
            if (grant.adminAccess()) {
                rejection = checkAdminAccess(grant.device());
            } else {
                Usage wanted = usage(grant);
                rejection = check(wanted, stateOf(grant.hardware()).withUsages(usages));
                usages.add(wanted);
            }
            if (rejection.isPresent()) {
                return rejection.get();
            }
        }
        return new PreparePlan.Accepted(
                allocation.held().stream().map(this::hold).toList());
    }

    private Optional<PreparePlan> checkAdminAccess(DeviceName name) {
        DeviceId device = name.hardware();
        return device.slot() == null
                        || card(device).partitions().stream().anyMatch(partition -> partition.serves(device))
                ? Optional.empty()
                : Optional.of(new PreparePlan.DoesNotExist(name, true));
    }

    /** Another owner is named before the hardware, whose state may be that owner's doing. */
    private Optional<PreparePlan> check(Usage wanted, GpuState gpu) {
        DeviceName device = wanted.device();
        Optional<Conflict> conflict = gpu.conflict(wanted);
        if (gpu.conflictWithUsages(wanted).orElse(null) instanceof Conflict.Overlap overlap
                && !(conflict.orElse(null) instanceof Conflict.NoSuchPlacement
                        || conflict.orElse(null) instanceof Conflict.UnsupportedStrategy)) {
            return Optional.of(
                    isReleased(overlap.other().owner())
                            ? new PreparePlan.AwaitsRelease(device, overlap.other())
                            : new PreparePlan.DoesNotFit(device, overlap));
        }
        boolean exists = device.hardware().slot() == null ? !gpu.partitioned() : gpu.isFixed(device.hardware());
        return owner instanceof Owner.PluginDevice && !exists
                ? Optional.of(new PreparePlan.DoesNotExist(device, false))
                : conflict.map(found -> new PreparePlan.DoesNotFit(device, found));
    }

    private boolean isReleased(Owner other) {
        return ledger.records().stream()
                .anyMatch(record -> record.released() && record.claim().owner().equals(other));
    }

    /** An owner that has the device already is not judged by its tenant: earlier releases let tenants mix. */
    private Usage usage(Grant grant) {
        Share share = grant.share();
        if (share == null) {
            return Usage.exclusive(owner, grant.hardware());
        }
        boolean hasIt = ledger.holdersOf(grant.device()).stream()
                .anyMatch(
                        record -> record.claim().uid().equals(allocation.claim().uid())
                                && record.phase() == ClaimRecord.Phase.PREPARED);
        return new Usage(
                owner,
                grant.device(),
                new Capacity(share.percent(), 0, share.mpsClients()),
                hasIt ? null : share.tenant());
    }

    /** A later share inherits from its siblings: a partition that one of them made is not fixed. */
    private Hold hold(DeviceName name) {
        DeviceId device = name.hardware();
        boolean made = device.slot() != null && !stateOf(device).isFixed(device);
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
                shares.getFirst().tenant() instanceof Tenant.Group(String group) ? group : null,
                ledger.begun().setupOf(name).orElse(null),
                null);
    }

    private GpuState stateOf(DeviceId device) {
        return ledger.stateOf(device.card(), card(device));
    }

    private Card card(DeviceId device) {
        return requireNonNull(cards.get(device.card()));
    }
}
