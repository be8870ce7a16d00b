package io.kerf.api.adapter;

import java.util.List;

/**
 * Which of a PCI vendor's display controllers and accelerators an adapter serves: those that either list names, or all if
 * both are empty. Kerf does not see the others.
 *
 * @param deviceIds four hexadecimal digits each, in lower case
 * @param classes likewise: a base class and a subclass, such as {@code 1200}
 */
public record PciFilter(List<String> deviceIds, List<String> classes) {
    public static final PciFilter ALL = new PciFilter(List.of(), List.of());

    /** The base classes of display controllers and of processing accelerators. */
    private static final List<String> GPU_CLASSES = List.of("03", "12");

    public PciFilter {
        deviceIds = List.copyOf(deviceIds);
        classes = List.copyOf(classes);
    }

    /** Takes the ids as sysfs has them, without their {@code 0x}. */
    public boolean matches(String deviceId, String classCode) {
        return GPU_CLASSES.stream().anyMatch(classCode::startsWith)
                && (equals(ALL)
                        || deviceIds.contains(deviceId)
                        || classes.stream().anyMatch(classCode::startsWith));
    }
}
