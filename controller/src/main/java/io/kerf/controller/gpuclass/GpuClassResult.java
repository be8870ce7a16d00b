package io.kerf.controller.gpuclass;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What comes of one GPUClass.
 *
 * @param gpus how many GPUs it covers
 * @param vendors whose GPUs it covers, or would cover
 * @param offers those of its names that it gets
 * @param problem why it is not ready, if it is not
 * @param missingGates which of its offers a gate that is off holds back, if any
 * @param rivalDeviceClass the one that keeps it from the {@link VendorDeviceClasses}, if any
 */
public record GpuClassResult(
        int gpus,
        List<String> vendors,
        List<GpuResource> offers,
        @Nullable Problem problem,
        @Nullable String missingGates,
        @Nullable String rivalDeviceClass) {
    public GpuClassResult(
            int gpus, List<GpuResource> offers, @Nullable Problem problem, @Nullable String missingGates) {
        this(gpus, List.of(), offers, problem, missingGates, null);
    }

    public record Problem(Reason reason, String message) {}

    public enum Reason {
        INVALID("Invalid"),
        NAME_TOO_LONG("NameTooLong"),
        NAME_CONFLICT("NameConflict"),
        TOO_MANY_CLASSES("TooManyClasses"),
        SHARE_TOO_SMALL("ShareTooSmall"),
        NO_MATCHING_GPUS("NoMatchingCards"),
        OTHER_VENDORS("OtherVendors"),
        NO_MATCHING_DEVICES("NoMatchingDevices");

        private final String text;

        Reason(String text) {
            this.text = text;
        }

        /** Whether the class itself must change. Otherwise it may merely be ahead of its hardware. */
        public boolean isFault() {
            return this != NO_MATCHING_GPUS && this != OTHER_VENDORS && this != NO_MATCHING_DEVICES;
        }

        @Override
        public String toString() {
            return text;
        }
    }
}
