package io.kerf.controller.gpuclass;

import io.fabric8.kubernetes.api.model.resource.v1.DeviceClass;
import io.kerf.api.Names;
import io.kerf.api.device.Strategy;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;

/**
 * A DeviceClass that Kerf did not make, and the one answer to whether it is for Kerf's devices.
 *
 * @param onlyMps whether each device of Kerf's that it can select is shared by MPS
 * @param maySelectMig whether it can select a MIG device of Kerf's that is not shared
 */
public record HandWrittenClass(Scope scope, boolean onlyMps, boolean maySelectMig) {
    public enum Scope {
        /** It can select Kerf's devices, and names the drivers that it is for. */
        KERF,
        /** It can select those of any driver. */
        ANY_DRIVER,
        OTHER_DRIVERS
    }

    private static final Map<String, Map<String, Object>> STANDARD = Map.of("resource.kubernetes.io", Map.of());
    private static final List<Map<String, Object>> WITHOUT_MPS = List.of(
            exclusive("physical"),
            exclusive("mig"),
            exclusive("vfio"),
            Map.of("deviceType", "share", "sharingStrategy", Strategy.TIME_SLICING.toString()));

    /** A selector that cannot be read is taken to match. */
    public static HandWrittenClass of(DeviceClass deviceClass) {
        List<PartialSelector> selectors = deviceClass.getSpec().getSelectors().stream()
                .filter(selector -> selector.getCel() != null)
                .map(selector -> PartialSelector.parse(selector.getCel().getExpression()))
                .toList();
        Predicate<PartialSelector.Device> maySelect =
                device -> selectors.stream().allMatch(each -> each.mayMatch(device));
        if (!maySelect.test(ofKerf(Map.of()))) {
            return new HandWrittenClass(Scope.OTHER_DRIVERS, false, false);
        }
        boolean mig = maySelect.test(ofKerf(exclusive("mig")));
        return maySelect.test(new PartialSelector.Device("unrelated.invalid", STANDARD))
                ? new HandWrittenClass(Scope.ANY_DRIVER, false, mig)
                : new HandWrittenClass(
                        Scope.KERF,
                        WITHOUT_MPS.stream().map(HandWrittenClass::ofKerf).noneMatch(maySelect),
                        mig);
    }

    private static Map<String, Object> exclusive(String deviceType) {
        return Map.of("deviceType", deviceType, "sharingStrategy", "");
    }

    private static PartialSelector.Device ofKerf(Map<String, Object> attributes) {
        Map<String, Map<String, Object>> domains = new HashMap<>(STANDARD);
        domains.put(Names.DRIVER, attributes);
        domains.put(Selection.DOMAIN, Map.of());
        return new PartialSelector.Device(Names.DRIVER, domains);
    }

    /** Whether quotas and the rules for Kerf's devices must reckon with it. */
    public boolean maySelectOurs() {
        return scope != Scope.OTHER_DRIVERS;
    }
}
