package io.kerf.kube.config;

import io.kerf.api.config.SharingConfig;
import org.jspecify.annotations.Nullable;

/** A valid opaque config. */
public record DeviceConfig(Kind kind, @Nullable SharingConfig sharing) {
    public static final String API_VERSION = "resource.gpu.deckhouse.io/v1alpha1";

    public enum Kind {
        GPU("GpuConfig"),
        MIG("MigDeviceConfig"),
        VFIO("VfioDeviceConfig");

        private final String text;

        Kind(String text) {
            this.text = text;
        }

        @Override
        public String toString() {
            return text;
        }
    }
}
