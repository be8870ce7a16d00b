package io.kerf.node.prepare;

import io.kerf.api.adapter.AdapterException;
import io.kerf.api.adapter.Card;
import io.kerf.api.device.PciAddress;
import io.kerf.node.checkpoint.Checkpoint;
import io.kerf.node.gpu.ExcludedGpus;
import io.kerf.node.gpu.GpuLocks;
import io.kerf.node.gpu.LockedGpuSet;
import io.kerf.node.gpu.NodeHardware;
import io.kerf.node.gpu.Passthrough;
import io.kerf.node.gpu.PciBus;
import io.kerf.node.state.GpuReport;
import io.kerf.node.state.NodeState;
import io.kerf.node.time.Deadline;
import java.io.IOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeoutException;
import java.util.function.Function;

/** Takes looks at claims, and inspects each GPU once for all of them. */
public final class ClaimObserver {
    private final GpuLocks gpus;
    private final PciBus bus;
    private final ExcludedGpus exclusions;
    private final Passthrough passthrough;
    private final Function<PciAddress, Optional<Card>> reported;
    private final Duration timeout;
    private final Map<PciAddress, Optional<Card>> inspected = new HashMap<>();

    ClaimObserver(NodeState state, NodeHardware hardware, Duration timeout) {
        this.reported = address -> state.report(address).map(GpuReport::gpu);
        this.passthrough = hardware.passthrough();
        this.exclusions = hardware.exclusions();
        this.gpus = hardware.locks();
        this.bus = hardware.bus();
        this.timeout = timeout;
    }

    void forget() {
        inspected.clear();
    }

    /** It is as old as the last report, and so can show that nothing has changed but not what has. */
    Optional<ObservedClaim> lastAt(Checkpoint checkpoint, boolean hasSpec) {
        return checkpoint.devices().stream().anyMatch(prepared -> prepared.binding() != null)
                ? Optional.empty()
                : ObservedClaim.of(checkpoint, hasSpec, reported);
    }

    Optional<ObservedClaim> at(Checkpoint checkpoint, boolean hasSpec) throws IOException {
        boolean bound = true;
        for (PciAddress gpu : checkpoint.gpus()) {
            if (checkpoint.bindingOf(gpu).isPresent()) {
                if (isOutOfReach(gpu)) {
                    return Optional.empty();
                }
                bound &= passthrough.isOnVfio(gpu);
            }
        }
        return ObservedClaim.of(checkpoint, hasSpec && bound, gpu -> inspected.computeIfAbsent(gpu, this::inspect));
    }

    /** Reporting a GPU that does not answer is the inventory's job. */
    private Optional<Card> inspect(PciAddress address) {
        if (isOutOfReach(address)) {
            return Optional.empty();
        }
        try (LockedGpuSet locked = gpus.lock(List.of(address), Deadline.after(timeout))) {
            return Optional.of(locked.get(address).inspect());
        } catch (AdapterException | IOException | TimeoutException e) {
            return Optional.empty();
        }
    }

    private boolean isOutOfReach(PciAddress gpu) {
        return bus.lacks(gpu) || exclusions.whyExcluded(gpu).isPresent();
    }
}
