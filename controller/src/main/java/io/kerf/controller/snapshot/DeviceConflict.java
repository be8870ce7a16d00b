package io.kerf.controller.snapshot;

import io.kerf.api.device.DeviceName;
import io.kerf.api.state.Conflict;

/** Why a device does not fit on its node. */
public sealed interface DeviceConflict {
    /** For the claim's owner, so it names no other claim or namespace. */
    String message();

    record GpuGone(DeviceName device) implements DeviceConflict {
        @Override
        public String message() {
            return "the GPU of %s is gone".formatted(device);
        }
    }

    record OnGpu(DeviceName device, Conflict cause) implements DeviceConflict {
        @Override
        public String message() {
            return cause instanceof Conflict.Overlap overlap
                    ? "%s overlaps %s, which is in use"
                            .formatted(device, overlap.other().device())
                    : device + " " + cause.message();
        }
    }
}
