package io.kerf.controller.snapshot;

import io.fabric8.kubernetes.api.model.resource.v1.DeviceTaint;
import io.fabric8.kubernetes.api.model.resource.v1.DeviceToleration;
import io.kerf.api.Names;
import io.kerf.api.device.DeviceName;
import io.kerf.api.device.Slot;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * An administrator's DeviceTaintRule that keeps claims off devices of Kerf's.
 *
 * @param pool absent if it applies on every node
 * @param device absent if it applies to every device
 */
public record TaintRule(
        String name, @Nullable String pool, @Nullable DeviceName device, Taint taint, Instant timeAdded) {

    /** Its effect is NoExecute if it evicts, and else NoSchedule. */
    public record Taint(String key, String value, boolean evicts) {
        public static final String NO_SCHEDULE = "NoSchedule";
        public static final String NO_EXECUTE = "NoExecute";

        public String effect() {
            return evicts ? NO_EXECUTE : NO_SCHEDULE;
        }

        public boolean isToleratedBy(List<DeviceToleration> tolerations) {
            return tolerations.stream()
                    .anyMatch(toleration -> isEmptyOr(toleration.getEffect(), effect())
                            && isEmptyOr(toleration.getKey(), key)
                            && ("Exists".equals(toleration.getOperator())
                                    || value.equals(toleration.getValue() == null ? "" : toleration.getValue())));
        }

        private static boolean isEmptyOr(@Nullable String tolerated, String actual) {
            return tolerated == null || tolerated.isEmpty() || tolerated.equals(actual);
        }

        /** As kubectl writes it. */
        @Override
        public String toString() {
            return key + (value.isEmpty() ? "" : "=" + value) + ":" + effect();
        }
    }

    /** As the API server stores it. It would fill in a missing time, and {@code tolerationSeconds} counts from that. */
    public DeviceTaint inSlice() {
        var stored = new DeviceTaint();
        stored.setKey(taint.key());
        stored.setValue(taint.value().isEmpty() ? null : taint.value());
        stored.setEffect(taint.effect());
        stored.setTimeAdded(timeAdded.toString());
        return stored;
    }

    /** A name that the GPU could never give, such as a mistyped profile, taints none of it. */
    boolean concerns(Gpu gpu) {
        if (pool != null && !pool.equals(Names.pool(gpu.node()))) {
            return false;
        }
        if (device == null) {
            return true;
        }
        Slot slot = device.hardware().slot();
        return device.hardware().card().equals(gpu.address())
                && (slot == null || gpu.capabilities().geometry().has(slot) || gpu.isFixed(device.hardware()));
    }

    /** Whether Kubernetes itself applies it to this device of a GPU that it {@link #concerns}. */
    boolean selects(DeviceName other) {
        return device == null || device.equals(other);
    }

    @Override
    public String toString() {
        return "DeviceTaintRule %s (%s)".formatted(name, taint);
    }
}
