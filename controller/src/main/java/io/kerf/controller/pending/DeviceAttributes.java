package io.kerf.controller.pending;

import io.fabric8.kubernetes.api.model.resource.v1.Device;
import io.kerf.api.Names;
import io.kerf.controller.capacity.DeviceAvailability;
import io.kerf.controller.slices.UnpublishedDevice;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/** A device's attributes and capacities, each by its domain and then its name. */
record DeviceAttributes(
        Map<String, Map<String, Object>> attributes, Map<String, Map<String, Object>> capacity, boolean shared) {

    static DeviceAttributes of(DeviceAvailability device) {
        Device published = UnpublishedDevice.of(device.gpu(), device.name());
        var attributes = new DeviceAttributes(
                new HashMap<>(), new HashMap<>(), device.name().strategy() != null);
        published
                .getAttributes()
                .forEach((name, value) -> put(
                        attributes.attributes,
                        name,
                        value.getInt() != null
                                ? value.getInt()
                                : value.getBool() != null ? value.getBool() : value.getString()));
        published
                .getCapacity()
                .forEach((name, value) -> put(
                        attributes.capacity,
                        name,
                        value.getValue().getNumericalAmount().doubleValue()));
        return attributes;
    }

    /** A name in Kerf's own domain may be written with or without it. */
    static String unqualified(String name) {
        return name.startsWith(Names.RESOURCE_PREFIX) ? name.substring(Names.RESOURCE_PREFIX.length()) : name;
    }

    Optional<Object> attribute(String name) {
        return Optional.ofNullable(
                attributes.getOrDefault(domain(name), Map.of()).get(id(name)));
    }

    /** The value of a selector's variable {@code device}. */
    Map<String, Object> inCel() {
        return Map.of(
                "driver",
                Names.DRIVER,
                "attributes",
                attributes,
                "capacity",
                capacity,
                "allowMultipleAllocations",
                shared);
    }

    private static void put(Map<String, Map<String, Object>> domains, String name, Object value) {
        domains.computeIfAbsent(domain(name), _ -> new HashMap<>()).put(id(name), value);
    }

    private static String domain(String name) {
        return name.contains("/") ? name.substring(0, name.indexOf('/')) : Names.DRIVER;
    }

    private static String id(String name) {
        return name.substring(name.indexOf('/') + 1);
    }
}
