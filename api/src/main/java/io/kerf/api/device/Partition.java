package io.kerf.api.device;

import org.jspecify.annotations.Nullable;

/**
 * A partition that exists on a GPU.
 *
 * @param uuid absent while it cannot serve as one device, because it is half made or subdivided
 */
public record Partition(Slot slot, @Nullable String uuid) {
    /** Whether this partition is the device, and can be given out. The device must be of the same GPU. */
    public boolean serves(DeviceId device) {
        return uuid != null && slot.equals(device.slot());
    }
}
