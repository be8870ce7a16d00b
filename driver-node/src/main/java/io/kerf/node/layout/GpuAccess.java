package io.kerf.node.layout;

import io.kerf.api.device.PciAddress;
import io.kerf.node.hardware.Cards;
import io.kerf.node.hardware.Exclusions;
import io.kerf.node.hardware.LockedCards;
import io.kerf.node.hardware.ModeSwitches;
import io.kerf.node.hardware.PciBus;
import io.kerf.node.pods.Assignments;
import io.kerf.node.records.ClaimRecords;
import io.kerf.node.time.Deadline;
import io.kerf.node.vfio.Passthrough;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;

/**
 * The node's ways to its GPUs.
 *
 * @param onChange told which GPUs have been changed, withdrawn or given back
 */
public record GpuAccess(
        Cards gpus,
        PciBus bus,
        Exclusions exclusions,
        Passthrough passthrough,
        ModeSwitches modes,
        ClaimRecords records,
        Assignments kubelet,
        Consumer<List<PciAddress>> onChange) {
    /** For all the calls that cutting one GPU takes. */
    private static final Duration LOCK_TIMEOUT = Duration.ofMinutes(3);

    LockedCards lock(PciAddress gpu) throws IOException, TimeoutException {
        return gpus.lockToFinish(List.of(gpu), Deadline.after(LOCK_TIMEOUT));
    }
}
