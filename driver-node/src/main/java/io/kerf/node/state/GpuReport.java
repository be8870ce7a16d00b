package io.kerf.node.state;

import io.kerf.api.adapter.Card;
import io.kerf.api.device.PciAddress;
import io.kerf.kube.v1alpha1.PhysicalGPUStatus;
import io.kerf.node.checkpoint.CheckpointSnapshot;
import org.jspecify.annotations.Nullable;

/**
 * What the last poll of a GPU found.
 *
 * @param gpu absent if it was not asked, or did not answer
 * @param health absent if the poll tells nothing of the hardware
 * @param checkpoints the checkpoints at that moment
 */
public record GpuReport(
        String vendor,
        PhysicalGPUStatus status,
        @Nullable Card gpu,
        @Nullable GpuHealth health,
        CheckpointSnapshot checkpoints) {
    public PciAddress address() {
        return status.pciInfo().address();
    }
}
