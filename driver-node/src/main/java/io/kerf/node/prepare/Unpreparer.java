package io.kerf.node.prepare;

import io.kerf.api.adapter.AdapterException;
import io.kerf.api.adapter.AdapterException.Reason;
import io.kerf.api.adapter.Card;
import io.kerf.api.device.PciAddress;
import io.kerf.api.device.Slot;
import io.kerf.api.state.Owner;
import io.kerf.node.checkpoint.Checkpoint;
import io.kerf.node.checkpoint.CheckpointEntry;
import io.kerf.node.checkpoint.CheckpointSnapshot;
import io.kerf.node.checkpoint.OriginalBinding;
import io.kerf.node.checkpoint.PreparedDevice;
import io.kerf.node.gpu.GpuLocks;
import io.kerf.node.gpu.LockedGpu;
import io.kerf.node.gpu.LockedGpuSet;
import io.kerf.node.gpu.ModeSwitcher;
import io.kerf.node.gpu.NodeHardware;
import io.kerf.node.gpu.Passthrough;
import io.kerf.node.gpu.PciBus;
import io.kerf.node.state.NodeState;
import io.kerf.node.time.Deadline;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeoutException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Undoes what a claim's checkpoint says Kerf did, and nothing else. It needs no API server. */
public final class Unpreparer {
    private static final Logger LOG = LoggerFactory.getLogger(Unpreparer.class);

    private final GpuLocks gpus;
    private final PciBus bus;
    private final ModeSwitcher modes;
    private final NodeState state;
    private final CdiHandler cdi;
    private final SharingPreparer shared;
    private final Passthrough passthrough;

    /** A release leaves a share's interval to its siblings. A rollback takes it back, for that share never ran. */
    private enum Occasion {
        RELEASE,
        ROLLBACK
    }

    /** A failure that leaves work for later, and does not keep the pod from ending. */
    private static final class Postponed extends Exception {
        Postponed(AdapterException cause) {
            super(cause.getMessage(), cause);
        }
    }

    public Unpreparer(NodeState state, NodeHardware hardware, CdiHandler cdi) {
        this.state = state;
        this.gpus = hardware.locks();
        this.bus = hardware.bus();
        this.modes = hardware.modes();
        this.passthrough = hardware.passthrough();
        this.cdi = cdi;
        this.shared = new SharingPreparer(state);
    }

    /**
     * A partition whose GPU cannot be reached does not fail the release, because installing a driver may itself wait
     * for the pod to end. It stays in the checkpoint, which is marked as released, until this is called again. Call it
     * under the owner's lock.
     *
     * @return the GPUs that the claim held
     */
    public List<PciAddress> release(Owner claim, Deadline deadline) throws ClaimException {
        try {
            Checkpoint found = undoable(claim).orElse(null);
            if (found == null) {
                cdi.remove(claim.uid());
                return List.of();
            }
            try (LockedGpuSet locked = gpus.lockToRelease(found, deadline)) {
                // Another owner of its device may have changed it meanwhile.
                undo(undoable(claim).orElseThrow(), locked, Occasion.RELEASE);
            } finally {
                state.debouncer().changed(found.gpus());
            }
            return found.gpus();
        } catch (AdapterException | IOException | TimeoutException e) {
            throw new ClaimException(e);
        }
    }

    /** A claim with no checkpoint may still have the draft of one. */
    private Optional<Checkpoint> undoable(Owner claim) throws IOException {
        return switch (state.entry(claim.uid())) {
            case CheckpointEntry.Known known -> Optional.of(known.checkpoint());
            case CheckpointEntry.Damaged() -> Optional.of(cdi.presume(claim));
            case CheckpointEntry.Absent() ->
                Optional.of(new Checkpoint(claim, List.of(), List.of(), Checkpoint.Phase.PREPARED));
            case CheckpointEntry.Newer _ -> Optional.empty();
        };
    }

    /** What cannot be undone now stays in the checkpoint, and goes when the kubelet releases the claim. */
    void rollBack(Owner claim, LockedGpuSet locked) {
        try {
            Optional<Checkpoint> checkpoint = state.find(claim);
            if (checkpoint.isPresent()) {
                undo(checkpoint.get(), locked, Occasion.ROLLBACK);
            }
        } catch (AdapterException | IOException e) {
            LOG.warn("{}: the rollback is left to its release: {}", claim, e.getMessage());
        }
    }

    /** Undoes the failed start of an MPS replica, which would otherwise keep other tenants and a new kerf-mps waiting. */
    void returnToWaiting(Checkpoint waiting, LockedGpuSet locked) {
        Checkpoint started = state.find(waiting.owner()).orElse(waiting);
        if (started.phase() == Checkpoint.Phase.PREPARED) {
            try {
                cdi.remove(started.owner().uid());
                vacate(started, locked.get(started.gpus().getFirst()), Occasion.ROLLBACK);
                state.save(new Checkpoint(started.owner(), started.pods(), waiting.devices(), waiting.phase()));
            } catch (AdapterException | IOException e) {
                LOG.warn("{}: its failed start is left to its next: {}", started.owner(), e.getMessage());
            }
        }
    }

    private void undo(Checkpoint checkpoint, LockedGpuSet locked, Occasion occasion)
            throws AdapterException, IOException {
        cdi.remove(checkpoint.owner().uid());
        if (checkpoint.phase() == Checkpoint.Phase.WAITING) {
            state.delete(checkpoint.owner().uid());
            return;
        }
        List<PreparedDevice> left = new ArrayList<>();
        AdapterException obstacle = null;
        for (PciAddress address : checkpoint.gpus()) {
            try {
                takeBack(checkpoint, locked.get(address));
                vacate(checkpoint, locked.get(address), occasion);
                restoreMode(checkpoint, locked.get(address));
            } catch (AdapterException | IOException | Postponed e) {
                left.addAll(checkpoint.devicesOn(address));
                if (e instanceof AdapterException failure && !isUnreachable(failure)) {
                    obstacle = failure;
                } else if (!checkpoint.released()) {
                    LOG.warn("{}: GPU {} will be put back later: {}", checkpoint.owner(), address, e.getMessage());
                }
            }
        }
        keep(checkpoint, checkpoint.with(left, obstacle == null ? Checkpoint.Phase.RELEASED : checkpoint.phase()));
        if (obstacle != null) {
            throw obstacle;
        }
    }

    private static boolean isUnreachable(AdapterException failure) {
        return failure.reason() == Reason.DRIVER_UNAVAILABLE || failure.reason() == Reason.CARD_LOST;
    }

    /** On a full disk the checkpoint stays whole, which is safe: all that it asks for can be done twice. */
    private void keep(Checkpoint checkpoint, Checkpoint rest) throws IOException {
        if (rest.devices().isEmpty()) {
            state.delete(checkpoint.owner().uid());
        } else if (!rest.equals(checkpoint)) {
            try {
                state.save(rest);
            } catch (IOException e) {
                LOG.debug("{}: {}", checkpoint.owner(), e.getMessage());
                if (rest.released()) {
                    state.markReleased(checkpoint);
                }
            }
        }
    }

    /** Never fails the release: the kernel may wait for a user that nothing can end, and the GPU is withdrawn meanwhile. */
    private void takeBack(Checkpoint checkpoint, LockedGpu gpu) throws IOException, Postponed {
        Optional<OriginalBinding> binding = checkpoint.bindingOf(gpu.address());
        try {
            if (binding.isPresent() && !bus.lacks(gpu.address())) {
                passthrough.takeBack(gpu, binding.get());
            }
        } catch (AdapterException e) {
            throw new Postponed(e);
        }
    }

    private void vacate(Checkpoint checkpoint, LockedGpu gpu, Occasion occasion) throws AdapterException, IOException {
        CheckpointSnapshot remaining = state.checkpoints().withoutWaiting().without(checkpoint.owner());
        List<PreparedDevice> devices = checkpoint.devicesOn(gpu.address());
        boolean present = !bus.lacks(gpu.address());
        for (PreparedDevice prepared : devices) {
            if (!remaining.isInUse(prepared.device())) {
                shared.stop(prepared, gpu);
            }
            if (prepared.device().strategy() == null
                    || remaining.holdersOf(prepared.device()).isEmpty()) {
                if (present) {
                    shared.leave(checkpoint.owner(), prepared, gpu);
                    dismantle(prepared, remaining, gpu);
                }
                continue;
            }
            if (occasion == Occasion.RELEASE) {
                shared.passOn(prepared, remaining);
            } else {
                shared.restore(prepared, remaining, gpu);
            }
            if (present) {
                shared.leave(checkpoint.owner(), prepared, gpu);
            }
        }
    }

    private void dismantle(PreparedDevice prepared, CheckpointSnapshot remaining, LockedGpu gpu)
            throws AdapterException {
        shared.restore(prepared, remaining, gpu);
        Slot slot = prepared.hardware().slot();
        if (prepared.made() && slot != null) {
            gpu.destroyPartition(slot);
        }
    }

    /**
     * Never fails the release, since the next claim switches the GPU as it needs anyway. A GPU that refuses keeps its
     * mode, and one that fails is tried once more.
     */
    private void restoreMode(Checkpoint checkpoint, LockedGpu gpu) throws IOException, Postponed {
        PreparedDevice any = checkpoint.devicesOn(gpu.address()).getFirst();
        boolean found = any.foundPartitioned();
        if (found == (any.hardware().slot() != null)
                || bus.lacks(gpu.address())
                || passthrough.isOnVfio(gpu.address())
                || !state.checkpoints()
                        .without(checkpoint.owner())
                        .devicesOn(gpu.address())
                        .isEmpty()) {
            return;
        }
        try {
            Card now = gpu.inspect();
            if (now.partitioned() == found) {
                withdrawPendingSwitch(gpu, found);
            } else if (now.partitions().isEmpty() && now.modeLock() == null) {
                modes.setPartitioned(gpu, found);
            }
        } catch (AdapterException e) {
            if (isUnreachable(e) || (e.reason() == Reason.FAILED && !checkpoint.released())) {
                throw new Postponed(e);
            }
            LOG.warn(
                    "{}: GPU {} is not back in the mode it was found in: {}",
                    checkpoint.owner(),
                    gpu.address(),
                    e.getMessage());
        }
    }

    /** A prepare that died in a blocked switch has left it waiting for the GPU's next reset. */
    private static void withdrawPendingSwitch(LockedGpu gpu, boolean partitioned) {
        try {
            gpu.setPartitioned(partitioned);
        } catch (AdapterException e) {
            LOG.warn("GPU {} may have a switch of its mode pending: {}", gpu.address(), e.getMessage());
        }
    }
}
