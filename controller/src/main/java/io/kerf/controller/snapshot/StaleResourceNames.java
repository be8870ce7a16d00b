package io.kerf.controller.snapshot;

import io.kerf.api.device.DeviceId;
import io.kerf.api.device.ProfileName;
import io.kerf.api.device.Slot;
import java.util.Set;

/**
 * The vendor's resource names that a device plugin has left on a Node whose kubelet may fail a pod for them. kerf-node
 * erases each once the kubelet has forgotten it.
 *
 * @param wholeGpu whether the name of a whole GPU is one
 * @param profiles those whose names are
 */
public record StaleResourceNames(boolean wholeGpu, Set<ProfileName> profiles) {
    public static final StaleResourceNames NONE = new StaleResourceNames(false, Set.of());

    public boolean includeNameOf(DeviceId device) {
        Slot slot = device.slot();
        return slot == null ? wholeGpu : profiles.contains(slot.profile());
    }
}
