package io.kerf.api.adapter;

import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What one GPU or partition tells of itself.
 *
 * @param index the number by which the vendor's tools call it: a GPU within its node, a partition within its GPU
 * @param values without what it cannot report, which must never be given as zero
 */
public record Readings(@Nullable Integer index, Map<Measure, Double> values) {
    public static final Readings NONE = new Readings(null, Map.of());

    public Readings {
        values = Map.copyOf(values);
    }
}
