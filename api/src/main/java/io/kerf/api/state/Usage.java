package io.kerf.api.state;

import io.kerf.api.device.DeviceId;
import io.kerf.api.device.DeviceName;
import org.jspecify.annotations.Nullable;

/**
 * What an owner has, or wants, of one device.
 *
 * @param tenant of an MPS share; absent for any other device, and until a device plugin's pod is known
 */
public record Usage(
        Owner owner,
        DeviceName device,
        Capacity capacity,
        @Nullable Tenant tenant) {
    public static Usage exclusive(Owner owner, DeviceId device) {
        return new Usage(owner, DeviceName.exclusive(device), Capacity.WHOLE, null);
    }

    public DeviceId hardware() {
        return device.hardware();
    }
}
