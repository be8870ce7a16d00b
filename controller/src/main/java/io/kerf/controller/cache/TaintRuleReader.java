package io.kerf.controller.cache;

import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import io.kerf.api.Names;
import io.kerf.api.device.DeviceName;
import io.kerf.controller.snapshot.TaintRule;
import io.kerf.controller.snapshot.TaintRule.Taint;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Reads a DeviceTaintRule of any API version. They differ only in the selectors that 1.35 removed. */
final class TaintRuleReader {
    private static final String SPEC = "spec";
    private static final String SELECTOR = "deviceSelector";

    private TaintRuleReader() {}

    /** Empty if it has no effect, selects nothing of Kerf's, or {@link #usesCel}. */
    static Optional<TaintRule> read(GenericKubernetesResource object) {
        String effect = text(object, "taint", "effect").orElse("");
        Optional<String> named = text(object, SELECTOR, "device");
        Optional<DeviceName> device = named.flatMap(DeviceName::parse);
        if (!maySelectKerf(object)
                || usesCel(object)
                || !List.of(Taint.NO_SCHEDULE, Taint.NO_EXECUTE).contains(effect)
                || !device.map(DeviceName::toString).equals(named)) {
            return Optional.empty();
        }
        return Optional.of(new TaintRule(
                object.getMetadata().getName(),
                text(object, SELECTOR, "pool").orElse(null),
                device.orElse(null),
                new Taint(
                        text(object, "taint", "key").orElse(""),
                        text(object, "taint", "value").orElse(""),
                        effect.equals(Taint.NO_EXECUTE)),
                Instant.parse(text(object, "taint", "timeAdded")
                        .orElse(object.getMetadata().getCreationTimestamp()))));
    }

    /** Whether it narrows Kerf's devices by a DeviceClass or by expressions, as only 1.34 allows. */
    static boolean usesCel(GenericKubernetesResource object) {
        List<?> expressions = requireNonNullElse(object.get(SPEC, SELECTOR, "selectors"), List.of());
        return maySelectKerf(object)
                && (!expressions.isEmpty()
                        || text(object, SELECTOR, "deviceClassName").isPresent());
    }

    // An empty selector selects every device, and a missing one none.
    private static boolean maySelectKerf(GenericKubernetesResource object) {
        return object.get(SPEC, SELECTOR) instanceof Map<?, ?>
                && text(object, SELECTOR, "driver").orElse(Names.DRIVER).equals(Names.DRIVER);
    }

    private static Optional<String> text(GenericKubernetesResource object, String part, String field) {
        return Optional.ofNullable(object.get(SPEC, part, field));
    }
}
