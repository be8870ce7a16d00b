package io.kerf.node.prepare;

import io.kerf.api.device.DeviceName;
import org.jspecify.annotations.Nullable;

/** A device that is ready, and the CDI id under which the runtime finds it. */
public record InjectedDevice(
        String request,
        String pool,
        DeviceName device,
        @Nullable String shareId,
        String cdiId) {}
