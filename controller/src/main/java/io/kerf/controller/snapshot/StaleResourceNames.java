package io.kerf.controller.snapshot;

import io.kerf.api.device.DeviceId;
import io.kerf.api.device.ProfileName;
import io.kerf.api.device.Slot;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The vendors' resource names that a device plugin has left on a Node whose kubelet may fail a pod for them. kerf-node
 * erases each once the kubelet has forgotten it.
 */
public record StaleResourceNames(Set<Devices> named) {
    public static final StaleResourceNames NONE = new StaleResourceNames(Set.of());

    /** What one name stands for. */
    public sealed interface Devices {
        /** Those of a profile, or with none, whole GPUs. */
        record OfProfile(String vendor, @Nullable ProfileName profile) implements Devices {}

        record All(String vendor) implements Devices {}
    }

    public boolean includeNameOf(String vendor, DeviceId device) {
        Slot slot = device.slot();
        return !named.isEmpty()
                && (named.contains(new Devices.All(vendor))
                        || named.contains(new Devices.OfProfile(vendor, slot == null ? null : slot.profile())));
    }
}
