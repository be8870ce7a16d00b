package io.kerf.api.layout;

import io.kerf.api.device.Profile;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;

/**
 * A GPU's mode and how many partitions of each profile it has, wherever they lie.
 *
 * @param counts by the profile's name, which is text because a file may name one that no GPU here has
 */
public record GpuLayout(boolean partitioned, Map<String, Integer> counts) {
    public static final GpuLayout WHOLE = new GpuLayout(false, Map.of());

    public GpuLayout {
        var sorted = new TreeMap<>(counts);
        sorted.values().removeIf(count -> count == 0);
        counts = Collections.unmodifiableMap(sorted);
    }

    public static GpuLayout of(Map<String, Integer> counts) {
        return new GpuLayout(true, counts);
    }

    /** Of a GPU with uniform partitions, in the mode that has this profile. */
    public static GpuLayout ofMode(Profile profile) {
        return of(Map.of(profile.name().toString(), profile.starts().size()));
    }

    /** Whether a GPU with these uniform profiles can be so. */
    public boolean isModeOf(List<Profile> profiles) {
        return !partitioned || profiles.stream().map(GpuLayout::ofMode).anyMatch(this::equals);
    }

    @Override
    public String toString() {
        if (counts.isEmpty()) {
            return partitioned ? "partitioned, with no partitions" : "whole";
        }
        return counts.entrySet().stream()
                .map(each -> each.getValue() + " x " + each.getKey())
                .collect(Collectors.joining(" + "));
    }
}
