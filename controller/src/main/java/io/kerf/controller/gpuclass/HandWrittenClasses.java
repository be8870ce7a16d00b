package io.kerf.controller.gpuclass;

import io.fabric8.kubernetes.api.model.resource.v1.DeviceClass;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BinaryOperator;

/**
 * The DeviceClasses that Kerf did not make.
 *
 * @param byResource the names of those that have a resource name, by that
 */
public record HandWrittenClasses(Map<String, HandWrittenClass> byName, Map<String, String> byResource) {
    public static final HandWrittenClasses NONE = new HandWrittenClasses(Map.of(), Map.of());

    public static HandWrittenClasses of(List<DeviceClass> classes) {
        Map<String, HandWrittenClass> byName = new HashMap<>();
        Map<String, String> byResource = new HashMap<>();
        for (DeviceClass each : classes) {
            String name = each.getMetadata().getName();
            byName.put(name, HandWrittenClass.of(each));
            if (each.getSpec().getExtendedResourceName() != null) {
                byResource.merge(
                        each.getSpec().getExtendedResourceName(),
                        name,
                        BinaryOperator.minBy(Comparator.<String>naturalOrder()));
            }
        }
        return new HandWrittenClasses(byName, byResource);
    }

    public Optional<HandWrittenClass> named(String name) {
        return Optional.ofNullable(byName.get(name));
    }

    boolean maySelectMig() {
        return byName.values().stream().anyMatch(HandWrittenClass::maySelectMig);
    }

    /** The sorted names of those that may select Kerf's devices. */
    public List<String> overOurs() {
        return byName.entrySet().stream()
                .filter(each -> each.getValue().maySelectOurs())
                .map(Map.Entry::getKey)
                .sorted()
                .toList();
    }
}
