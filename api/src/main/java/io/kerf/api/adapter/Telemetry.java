package io.kerf.api.adapter;

import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The readings of a GPU and of its partitions at one moment. Anything may be absent.
 *
 * @param deviceFile the name of the GPU's file in {@code /dev}
 * @param card of the GPU as a whole, partitions included
 * @param partitions by {@link io.kerf.api.device.Partition#uuid}; only what is the partition's own, so no power or
 *     temperature
 */
public record Telemetry(@Nullable String deviceFile, Readings card, Map<String, Readings> partitions) {
    public static final Telemetry NONE = new Telemetry(null, Readings.NONE, Map.of());

    public Telemetry {
        partitions = Map.copyOf(partitions);
    }
}
