package io.kerf.api.config;

import io.kerf.api.device.Strategy;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** How the users of a device take turns on it. */
public sealed interface SharingConfig {
    /**
     * Processes run side by side, each capped.
     *
     * @param maxSharePercent caps threads and memory as if the share were no larger than this
     * @param memoryLimitMiBByDevice by device UUID, or by the device's position in its request
     */
    record Mps(
            @Nullable Integer maxSharePercent,
            @Nullable Integer threadPercent,
            @Nullable Long memoryLimitMiB,
            Map<String, Long> memoryLimitMiBByDevice)
            implements SharingConfig {}

    record TimeSlicing(@Nullable Interval interval) implements SharingConfig {}

    default Strategy strategy() {
        return switch (this) {
            case Mps _ -> Strategy.MPS;
            case TimeSlicing _ -> Strategy.TIME_SLICING;
        };
    }

    enum Interval {
        DEFAULT("Default"),
        SHORT("Short"),
        MEDIUM("Medium"),
        LONG("Long");

        private final String text;

        Interval(String text) {
            this.text = text;
        }

        @Override
        public String toString() {
            return text;
        }
    }
}
