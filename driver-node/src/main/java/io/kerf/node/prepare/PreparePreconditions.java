package io.kerf.node.prepare;

import static java.util.Objects.requireNonNull;

import io.kerf.api.adapter.AdapterException;
import io.kerf.api.adapter.Card;
import io.kerf.api.device.DeviceId;
import io.kerf.api.device.DeviceName;
import io.kerf.api.device.Geometry;
import io.kerf.api.device.PciAddress;
import io.kerf.node.gpu.ExcludedGpus;
import io.kerf.node.gpu.LockedGpu;
import io.kerf.node.gpu.LockedGpuSet;
import io.kerf.node.state.GpuBlocks;
import io.kerf.node.state.GpuHealth;
import io.kerf.node.state.NodeState;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;

/** Stops the owners that were placed before the scheduler or the kubelet learnt that their hardware was withdrawn. */
public final class PreparePreconditions {
    private final NodeState state;
    private final ExcludedGpus exclusions;
    private final Supplier<Optional<String>> host;

    /** The last tells why the host could give no device to any container, if that is so. */
    public PreparePreconditions(NodeState state, ExcludedGpus exclusions, Supplier<Optional<String>> host) {
        this.state = state;
        this.exclusions = exclusions;
        this.host = host;
    }

    public void check(Allocation allocation, Map<PciAddress, Card> seen, LockedGpuSet locked)
            throws ClaimException, AdapterException {
        refuse(host.get());
        for (DeviceName held : allocation.held()) {
            DeviceId device = held.hardware();
            PciAddress address = device.card();
            Card gpu = requireNonNull(seen.get(address));
            if (gpu.capabilities().onlyPassesThrough()) {
                refuse(exclusions.whyExcluded(address));
            } else {
                exclusions.identify(address, gpu.uuid());
                refuse(exclusions.whyExcluded(address));
                refuse(state.blocks()
                        .find(locked.get(address).vendor(), device, gpu)
                        .map(GpuBlocks.Block::message));
                checkHealth(
                        device,
                        locked.get(address),
                        gpu,
                        allocation.passedThrough().contains(address));
            }
        }
    }

    /** A GPU may need more as a whole than its partitions did, such as its place in a fabric. */
    public void checkAfterModeSwitch(Allocation allocation, Map<PciAddress, Card> seen, LockedGpuSet locked)
            throws ClaimException, AdapterException {
        for (DeviceName held : allocation.held()) {
            PciAddress address = held.hardware().card();
            if (held.hardware().slot() == null && !allocation.passedThrough().contains(address)) {
                checkHealth(held.hardware(), locked.get(address), requireNonNull(seen.get(address)), false);
            }
        }
    }

    private void checkHealth(DeviceId device, LockedGpu locked, Card gpu, boolean passedThrough)
            throws ClaimException, AdapterException {
        PciAddress address = device.card();
        GpuHealth health = state.health().check(locked, gpu);
        refuse(Optional.ofNullable(health.gpu())
                .map(fault -> "GPU %s is unhealthy: %s".formatted(address, fault.message())));
        Geometry geometry = gpu.capabilities().geometry();
        refuse(health.partitions().stream()
                .filter(fault -> geometry.overlap(device, new DeviceId(address, fault.slot())))
                .findFirst()
                .map(fault ->
                        "partition %s of GPU %s is unhealthy: %s".formatted(fault.slot(), address, fault.message())));
        refuse(Optional.ofNullable(passedThrough ? null : health.notReady())
                .map(cause -> "GPU %s is not ready: %s".formatted(address, cause.message())));
    }

    private static void refuse(Optional<String> objection) throws ClaimException {
        if (objection.isPresent()) {
            throw new ClaimException(objection.get());
        }
    }
}
