package io.kerf.controller.slices;

import io.fabric8.kubernetes.api.model.resource.v1.Device;
import io.kerf.api.device.DeviceName;
import io.kerf.controller.snapshot.Gpu;
import java.util.List;
import java.util.Set;

/** A device as a claim's selectors see it, whether or not it is published now. */
public final class UnpublishedDevice {
    private UnpublishedDevice() {}

    /** All but what depends on its neighbours or on classes: ordinals are zero, and there are no tokens or counters. */
    public static Device of(Gpu gpu, DeviceName name) {
        SliceDevice.Access access =
                name.strategy() == null ? new SliceDevice.Exclusive(Set.of(), 0, 0) : new SliceDevice.Shared(false);
        return DeviceEncoder.of(new SliceDevice(gpu, name, List.of(), access));
    }
}
