package io.kerf.node.layout;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toMap;

import io.kerf.api.device.PciAddress;
import io.kerf.api.layout.Shape;
import java.util.Collections;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/**
 * A layout, worked out for the GPUs of this node that it covers.
 *
 * @param source a digest of the rules that the administrator wrote; empty for a preset
 */
record Goal(String name, String source, Map<PciAddress, Cut> cards) {
    Goal {
        requireNonNull(name, "name");
        requireNonNull(source, "source");
        cards = Collections.unmodifiableMap(new TreeMap<>(cards));
    }

    Optional<Cut> cutOf(PciAddress card) {
        return Optional.ofNullable(cards.get(card));
    }

    /** Whether the two ask for the same, wherever they put it. */
    boolean isLike(Goal other) {
        return name.equals(other.name) && shapes().equals(other.shapes());
    }

    private Map<PciAddress, Shape> shapes() {
        return cards.entrySet().stream()
                .collect(toMap(Map.Entry::getKey, card -> card.getValue().shape()));
    }
}
