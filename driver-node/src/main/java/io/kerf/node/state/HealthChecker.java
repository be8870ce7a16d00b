package io.kerf.node.state;

import io.kerf.api.adapter.AdapterException;
import io.kerf.api.adapter.Card;
import io.kerf.api.adapter.Diagnosis;
import io.kerf.api.device.Partition;
import io.kerf.api.device.PciAddress;
import io.kerf.api.device.Slot;
import io.kerf.node.gpu.LockedGpu;
import java.nio.file.Path;
import java.time.Instant;
import java.time.InstantSource;
import java.util.List;

/** Finds out how a GPU is, from what its adapter tells now and what it has told before. */
public final class HealthChecker {
    private final FaultStore histories;
    private final String boot;
    private final InstantSource clock;

    /** Takes the folder in which faults are stored, and the id of this boot. */
    public HealthChecker(Path directory, String boot, InstantSource clock) {
        this.histories = new FaultStore(directory);
        this.boot = boot;
        this.clock = clock;
    }

    /** The GPU must have been inspected under the same lock. A failure heals nothing and loses no fault. */
    public GpuHealth check(LockedGpu locked, Card gpu) throws AdapterException {
        PciAddress address = locked.address();
        Instant now = clock.instant();

        FaultHistory history = stored(address, gpu, now).with(locked.newFaults(), now);
        histories.put(address, history);
        Diagnosis diagnosis = locked.diagnose();
        history = history.after(diagnosis.recovery(), now);
        histories.put(address, history);
        return history.health(diagnosis);
    }

    /** How the GPU is by the stored faults and this diagnosis. It takes no new fault, and stores nothing. */
    public GpuHealth recall(PciAddress address, Card gpu, Diagnosis diagnosis) {
        Instant now = clock.instant();
        return stored(address, gpu, now).after(diagnosis.recovery(), now).health(diagnosis);
    }

    private FaultHistory stored(PciAddress address, Card gpu, Instant now) {
        String epoch = String.join(" ", boot, gpu.uuid(), gpu.driverVersion());
        List<Slot> partitions = gpu.partitions().stream().map(Partition::slot).toList();
        return histories.get(address, epoch, now).within(epoch, partitions);
    }

    /** Forgets the GPU's faults. Those that its driver still reports come back at the next look. */
    public void clear(PciAddress gpu) {
        histories.put(gpu, FaultHistory.blank(""));
    }
}
