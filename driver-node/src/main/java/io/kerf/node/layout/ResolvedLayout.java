package io.kerf.node.layout;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toMap;

import io.kerf.api.device.PciAddress;
import io.kerf.api.layout.GpuLayout;
import java.util.Collections;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/**
 * A layout, worked out for the GPUs of this node that it covers.
 *
 * @param source a digest of the rules that the administrator wrote; empty for a preset
 */
record ResolvedLayout(String name, String source, Map<PciAddress, MigConfig> gpus) {
    ResolvedLayout {
        requireNonNull(name, "name");
        requireNonNull(source, "source");
        gpus = Collections.unmodifiableMap(new TreeMap<>(gpus));
    }

    Optional<MigConfig> configOf(PciAddress gpu) {
        return Optional.ofNullable(gpus.get(gpu));
    }

    /** Whether the two ask for the same, wherever they put it. */
    boolean isEquivalentTo(ResolvedLayout other) {
        return name.equals(other.name) && shapes().equals(other.shapes());
    }

    private Map<PciAddress, GpuLayout> shapes() {
        return gpus.entrySet().stream()
                .collect(toMap(Map.Entry::getKey, gpu -> gpu.getValue().shape()));
    }
}
