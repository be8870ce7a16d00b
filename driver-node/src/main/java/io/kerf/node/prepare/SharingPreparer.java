package io.kerf.node.prepare;

import io.kerf.api.adapter.AdapterException;
import io.kerf.api.config.SharingConfig.Interval;
import io.kerf.api.device.DeviceName;
import io.kerf.api.device.Strategy;
import io.kerf.api.state.Owner;
import io.kerf.node.checkpoint.Checkpoint;
import io.kerf.node.checkpoint.CheckpointSnapshot;
import io.kerf.node.checkpoint.PreparedDevice;
import io.kerf.node.checkpoint.SharingSetup;
import io.kerf.node.gpu.LockedGpu;
import io.kerf.node.gpu.LockedGpuSet;
import io.kerf.node.state.NodeState;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/** Sets a device up for its first share, and puts it back after its last. */
final class SharingPreparer {
    private final NodeState state;

    SharingPreparer(NodeState state) {
        this.state = state;
    }

    /**
     * Ends whatever a crash or a lost checkpoint has left of a daemon that nobody uses, with its {@code /dev/shm}. It
     * comes before the new owner's checkpoint, after which the daemon counts as that owner's.
     */
    void clearUnused(Allocation allocation, CheckpointSnapshot checkpoints, LockedGpuSet locked)
            throws AdapterException {
        for (DeviceName device : allocation.held()) {
            if (device.strategy() == Strategy.MPS && !checkpoints.isInUse(device)) {
                locked.get(device.hardware().card()).stopSharing(device);
            }
        }
    }

    /** Every share repeats the start, which so mends whatever a crash or a reboot has undone. */
    void join(Allocation allocation, LockedGpuSet locked) throws AdapterException, IOException {
        for (DeviceName device : allocation.held()) {
            if (device.strategy() != null) {
                LockedGpu gpu = locked.get(device.hardware().card());
                SharingSetup setup = setup(device, allocation.interval(device), gpu);
                state.update(
                        allocation.owner(),
                        checkpoint -> checkpoint.withDevice(device, prepared -> prepared.withSetup(setup)));
                gpu.startSharing(device, setup.interval());
            }
        }
    }

    /** What is in a checkpoint beats what the GPU says now, which may be Kerf's own doing. */
    private SharingSetup setup(DeviceName device, Optional<Interval> asked, LockedGpu gpu)
            throws AdapterException, IOException {
        Optional<SharingSetup> existing = state.checkpoints().withoutWaiting().setupOf(device);
        if (existing.isPresent() && (existing.get().interval() != null || asked.isEmpty())) {
            return existing.get();
        }
        Map<String, String> found = new HashMap<>(gpu.sharingSettings(device, asked.orElse(null)));
        existing.ifPresent(earlier -> found.putAll(earlier.found()));
        return new SharingSetup(asked.orElse(null), found);
    }

    /** Ends what the driver keeps for this claim's shares alone. */
    void leave(Owner claim, PreparedDevice prepared, LockedGpu gpu) throws AdapterException {
        if (prepared.device().strategy() != null) {
            gpu.closeShares(prepared.device(), claim.uid());
        }
    }

    /** For the last holder. It needs no GPU, so that no daemon outlives one that has left the machine. */
    void stop(PreparedDevice prepared, LockedGpu gpu) throws AdapterException {
        if (prepared.device().strategy() != null) {
            gpu.stopSharing(prepared.device());
        }
    }

    /** Puts back the settings that the holder knows of and the remaining ones do not. */
    void restore(PreparedDevice prepared, CheckpointSnapshot remaining, LockedGpu gpu) throws AdapterException {
        if (prepared.setup() != null) {
            Map<String, String> found = new HashMap<>(prepared.setup().found());
            remaining
                    .setupOf(prepared.device())
                    .ifPresent(kept -> found.keySet().removeAll(kept.found().keySet()));
            if (!found.isEmpty()) {
                gpu.restoreSettings(found);
            }
        }
    }

    /**
     * A share that brought an interval leaves it to those that were there before it. One that made the partition again
     * after a reboot leaves it to those that have not been prepared since.
     */
    void passOn(PreparedDevice prepared, CheckpointSnapshot remaining) throws IOException {
        SharingSetup setup = prepared.setup();
        Optional<SharingSetup> theirs = remaining.setupOf(prepared.device());
        boolean known = theirs.isPresent() && theirs.get().interval() != null;
        for (Checkpoint heir : remaining.holdersOf(prepared.device())) {
            state.update(
                    heir.owner(),
                    checkpoint -> checkpoint.withDevice(
                            prepared.device(),
                            own -> (setup == null || known ? own : own.withSetup(setup))
                                    .withMade(own.made() || prepared.made())));
        }
    }
}
