package io.kerf.node.records;

import static java.util.Objects.requireNonNull;

import io.kerf.api.device.DeviceId;
import io.kerf.api.device.DeviceName;
import org.jspecify.annotations.Nullable;

/**
 * One device that a claim keeps others from, or all that it has of a shared one.
 *
 * @param made whether Kerf makes this partition, and so destroys it after its last holder; true from before it exists
 * @param foundPartitioned the GPU's mode before the first of its present holders came
 * @param percent how much of the device the claim has
 * @param mpsClients how many of the device's MPS clients it has
 * @param tenantGroup the class whose users may share this MPS device; absent where it serves the owner's namespace alone
 * @param setup absent until a shared device is about to be set up
 * @param handover present for a GPU that is passed through, from before it leaves its driver
 */
public record Hold(
        DeviceName device,
        boolean made,
        boolean foundPartitioned,
        int percent,
        int mpsClients,
        @Nullable String tenantGroup,
        @Nullable Setup setup,
        @Nullable Handover handover) {
    public Hold {
        requireNonNull(device, "device");
    }

    public Hold(
            DeviceName device,
            boolean made,
            boolean foundPartitioned,
            int percent,
            int mpsClients,
            @Nullable Setup setup) {
        this(device, made, foundPartitioned, percent, mpsClients, null, setup, null);
    }

    public static Hold exclusive(DeviceId device, boolean made, boolean foundPartitioned) {
        return new Hold(DeviceName.exclusive(device), made, foundPartitioned, 100, 0, null);
    }

    public Hold withMade(boolean byKerf) {
        return new Hold(device, byKerf, foundPartitioned, percent, mpsClients, tenantGroup, setup, handover);
    }

    public Hold withSetup(Setup other) {
        return new Hold(device, made, foundPartitioned, percent, mpsClients, tenantGroup, other, handover);
    }

    public Hold withHandover(Handover other) {
        return new Hold(device, made, foundPartitioned, percent, mpsClients, tenantGroup, setup, other);
    }

    Hold afterReboot() {
        return handover == null ? withMade(false) : withHandover(handover.afterReboot());
    }

    public DeviceId hardware() {
        return device.hardware();
    }
}
