package io.kerf.node.state;

import io.kerf.api.adapter.Card;
import io.kerf.api.adapter.Vendor;
import io.kerf.api.device.DeviceId;
import io.kerf.kube.v1alpha1.ConditionReason;
import java.util.Optional;

/** Tells which devices are kept from new owners while their GPU is being configured. Ask under the GPU's lock. */
public interface GpuBlocks {
    GpuBlocks NONE = (_, _, _) -> Optional.empty();

    /** The reason and message of a GPU's condition. */
    record Block(ConditionReason reason, String message) {}

    Optional<Block> find(Vendor vendor, DeviceId device, Card seen);
}
