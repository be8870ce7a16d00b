package io.kerf.node.prepare;

import io.kerf.api.device.DeviceId;
import io.kerf.api.device.DeviceName;
import io.kerf.api.device.Strategy;
import org.jspecify.annotations.Nullable;

/**
 * One device, or one share of a device, that the scheduler gave to a claim.
 *
 * @param request the request's name without that of a subrequest, as a container refers to it
 * @param requestRef the same with the subrequest, if there is one, as in {@code gpu/large}
 * @param adminAccess the claim only looks on: it changes nothing and keeps nobody out
 * @param share absent for an exclusive device, and with admin access
 * @param shareId the scheduler's, which the kubelet wants back
 * @param passthrough the GPU goes to vfio-pci
 */
public record AllocatedDevice(
        String request,
        String requestRef,
        DeviceName device,
        boolean adminAccess,
        @Nullable AllocatedShare share,
        @Nullable String shareId,
        boolean passthrough) {

    AllocatedDevice(
            String request,
            DeviceName device,
            boolean adminAccess,
            @Nullable AllocatedShare share,
            @Nullable String shareId) {
        this(request, request, device, adminAccess, share, shareId, false);
    }

    DeviceId hardware() {
        return device.hardware();
    }

    public boolean isMpsShare() {
        return share != null && device.strategy() == Strategy.MPS;
    }
}
