package io.kerf.node.prepare;

import static java.util.Objects.requireNonNull;

import io.kerf.api.adapter.Card;
import io.kerf.api.config.MemoryCapPolicy;
import io.kerf.api.device.Capabilities;
import io.kerf.api.device.DeviceId;
import io.kerf.api.device.DeviceName;
import io.kerf.api.device.MemoryCap;
import io.kerf.api.device.PciAddress;
import io.kerf.api.state.Capacity;
import io.kerf.api.state.Conflict;
import io.kerf.api.state.GpuState;
import io.kerf.api.state.Owner;
import io.kerf.api.state.PreparedShare;
import io.kerf.api.state.Tenant;
import io.kerf.api.state.Usage;
import io.kerf.node.checkpoint.Checkpoint;
import io.kerf.node.checkpoint.CheckpointSnapshot;
import io.kerf.node.checkpoint.PreparedDevice;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * The node's last word on an allocation. The scheduler can give one device to two claims, and does not know of
 * partitions made a moment ago, so nothing that it decided is taken on trust.
 */
final class PreparePlanner {
    private final Allocation allocation;
    private final Map<PciAddress, Card> gpus;
    private final CheckpointSnapshot checkpoints;
    private final Owner owner;

    private PreparePlanner(Allocation allocation, Map<PciAddress, Card> gpus, CheckpointSnapshot checkpoints) {
        this.allocation = allocation;
        this.gpus = gpus;
        this.checkpoints = checkpoints;
        this.owner = allocation.owner();
    }

    /** The checkpoints include the owner's own, if it has been prepared before. */
    static PreparePlan plan(Allocation allocation, Map<PciAddress, Card> gpus, CheckpointSnapshot checkpoints) {
        return new PreparePlanner(allocation, gpus, checkpoints).plan();
    }

    private PreparePlan plan() {
        List<Usage> usages =
                new ArrayList<>(checkpoints.without(allocation.owner()).usages());
        for (AllocatedDevice allocated : allocation.devices()) {
            Optional<PreparePlan> rejection;
            if (allocated.adminAccess()) {
                rejection = checkAdminAccess(allocated.device());
            } else {
                Usage wanted = usage(allocated);
                rejection = check(wanted, stateOf(allocated.hardware()).withUsages(usages))
                        .or(() -> checkCap(allocated));
                usages.add(wanted);
            }
            if (rejection.isPresent()) {
                return rejection.get();
            }
        }
        return new PreparePlan.Accepted(
                allocation.held().stream().map(this::prepared).toList());
    }

    private Optional<PreparePlan> checkAdminAccess(DeviceName name) {
        DeviceId device = name.hardware();
        return device.slot() == null
                        || gpu(device).partitions().stream().anyMatch(partition -> partition.serves(device))
                ? Optional.empty()
                : Optional.of(new PreparePlan.DoesNotExist(name, true));
    }

    /** The class's selector saw the GPU as it was published, and its driver may have changed since. */
    private Optional<PreparePlan> checkCap(AllocatedDevice allocated) {
        AllocatedShare share = allocated.share();
        return share != null
                        && share.capPolicy() == MemoryCapPolicy.REQUIRED
                        && !preparedShare(allocated, share).memoryCap().isEnforced()
                ? Optional.of(new PreparePlan.NoMemoryCap(allocated.device()))
                : Optional.empty();
    }

    private PreparedShare preparedShare(AllocatedDevice allocated, AllocatedShare share) {
        Capabilities gpu = gpu(allocated.hardware()).capabilities();
        long deviceMiB = gpu.memoryMiBOf(allocated.hardware().slot());
        long sizeMiB = share.sizeMiB(deviceMiB);
        if (sizeMiB == deviceMiB) {
            // It has the device to itself, and its containers need not divide that.
            return new PreparedShare(allocated.requestRef(), sizeMiB, MemoryCap.HARDWARE);
        }
        MemoryCap cap =
                sizeMiB == 0 ? MemoryCap.NONE : gpu.memoryCap(allocated.device(), share.asksForCap(allocated.device()));
        return new PreparedShare(allocated.requestRef(), sizeMiB, cap);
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
                            ? new PreparePlan.AwaitsRelease(wanted, overlap.other())
                            : new PreparePlan.DoesNotFit(device, overlap));
        }
        return owner instanceof Owner.PluginDevice && !gpu.exists(device.hardware())
                ? Optional.of(new PreparePlan.DoesNotExist(device, false))
                : conflict.map(found -> new PreparePlan.DoesNotFit(device, found));
    }

    private boolean isReleased(Owner other) {
        return checkpoints.all().stream()
                .anyMatch(checkpoint ->
                        checkpoint.released() && checkpoint.owner().equals(other));
    }

    /** An owner that has the device already is not judged by its tenant: earlier releases let tenants mix. */
    private Usage usage(AllocatedDevice allocated) {
        AllocatedShare share = allocated.share();
        if (share == null) {
            return Usage.exclusive(owner, allocated.hardware());
        }
        boolean hasIt = checkpoints.holdersOf(allocated.device()).stream()
                .anyMatch(checkpoint ->
                        checkpoint.owner().uid().equals(allocation.owner().uid())
                                && checkpoint.phase() == Checkpoint.Phase.PREPARED);
        return new Usage(
                owner,
                allocated.device(),
                new Capacity(share.percent(), 0, share.mpsClients()),
                hasIt ? null : share.tenant());
    }

    /** A later share inherits from its siblings: a partition that one of them made is not fixed. */
    private PreparedDevice prepared(DeviceName name) {
        DeviceId device = name.hardware();
        boolean made = device.slot() != null && !stateOf(device).isFixed(device);
        boolean foundPartitioned = checkpoints.devicesOn(device.card()).stream()
                .findFirst()
                .map(PreparedDevice::foundPartitioned)
                .orElse(gpu(device).partitioned());
        if (name.strategy() == null) {
            return PreparedDevice.exclusive(device, made, foundPartitioned);
        }
        List<AllocatedShare> shares = allocation.sharesOf(name);
        AllocatedShare first = shares.getFirst();
        var mps = new PreparedDevice.Mps(
                shares.stream().mapToInt(AllocatedShare::mpsClients).sum(),
                first.parts(),
                first.tenant() instanceof Tenant.Group(String group) ? group : null);
        PreparedDevice prepared = PreparedDevice.of(
                        name,
                        made,
                        foundPartitioned,
                        shares.stream().mapToInt(AllocatedShare::percent).sum(),
                        mps)
                .withShares(allocation.devices().stream()
                        .filter(allocated -> allocated.device().equals(name))
                        .flatMap(allocated ->
                                Stream.ofNullable(allocated.share()).map(share -> preparedShare(allocated, share)))
                        .toList());
        return checkpoints
                .withoutWaiting()
                .setupOf(name)
                .map(prepared::withSetup)
                .orElse(prepared);
    }

    private GpuState stateOf(DeviceId device) {
        return checkpoints.stateOf(device.card(), gpu(device));
    }

    private Card gpu(DeviceId device) {
        return requireNonNull(gpus.get(device.card()));
    }
}
