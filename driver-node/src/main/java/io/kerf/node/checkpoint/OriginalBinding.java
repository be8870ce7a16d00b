package io.kerf.node.checkpoint;

import static java.util.Objects.requireNonNull;

import io.kerf.api.device.PciAddress;
import java.util.List;
import java.util.Map;

/**
 * How a GPU was before it was passed through.
 *
 * @param found the GPU first, then its other functions
 * @param settings the adapter's, which the GPU loses with its driver
 * @param lapsed the machine has booted since, and so nothing is left to put back
 */
public record OriginalBinding(List<Binding> found, Map<String, String> settings, boolean lapsed) {
    public OriginalBinding {
        found = List.copyOf(found);
        settings = Map.copyOf(settings);
        if (found.isEmpty()) {
            throw new IllegalArgumentException("a handover needs the binding of its GPU");
        }
    }

    /** The kernel driver of one PCI function, and its {@code driver_override}. Either is empty if there is none. */
    public record Binding(PciAddress function, String driver, String override) {
        public Binding {
            requireNonNull(function, "function");
            if (!driver.matches("([\\w-][\\w .-]*)?")) {
                throw new IllegalArgumentException("\"%s\" names no kernel driver".formatted(driver));
            }
            requireNonNull(override, "override");
        }
    }

    OriginalBinding afterReboot() {
        return new OriginalBinding(found, settings, true);
    }
}
