package io.kerf.controller.gpuclass;

import io.kerf.api.DnsNames;
import io.kerf.controller.snapshot.ComputeCapability;
import io.kerf.controller.snapshot.Gpu;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.SortedSet;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Which GPUs a class covers.
 *
 * <p>CEL cannot see a PhysicalGPU's labels, and a list of matching GPUs would outgrow an expression. So the controller
 * does the matching, marks each device with the {@link #token tokens} of the selections that cover its GPU, and a
 * DeviceClass asks for its token. As a side effect nothing that a user wrote ever becomes CEL.
 *
 * @param names of PhysicalGPUs; empty means any
 */
public record Selection(
        @Nullable String vendor,
        List<LabelTest> labels,
        SortedSet<String> names,
        long minMemoryMiB,
        ComputeCapability minComputeCapability) {

    public static final Selection ALL =
            new Selection(null, List.of(), Collections.emptySortedSet(), 0, ComputeCapability.NONE);

    /** The domain of the attributes that hold the tokens. */
    public static final String DOMAIN = "selection.gpu.deckhouse.io";

    /** An attribute holds 64 characters. */
    public static final int TOKENS_PER_ATTRIBUTE = 5;

    /** A device holds 32 attributes and capacities, of which ten are left for tokens. */
    public static final int MAX_PER_GPU = 10 * TOKENS_PER_ATTRIBUTE;

    /**
     * One term of a label selector.
     *
     * @param values empty to test only whether the label is there
     */
    public record LabelTest(String key, boolean negated, SortedSet<String> values) {
        boolean passes(Map<String, String> labels) {
            String value = labels.get(key);
            return negated != (value != null && (values.isEmpty() || values.contains(value)));
        }
    }

    public boolean covers(Gpu gpu) {
        return (vendor == null || vendor.equals(gpu.vendor()))
                && (names.isEmpty() || names.contains(gpu.name()))
                && labels.stream().allMatch(test -> test.passes(gpu.labels()))
                && gpu.capabilities().memoryMiB() >= minMemoryMiB
                && gpu.computeCapability().isAtLeast(minComputeCapability);
    }

    Selection withAnyMemory() {
        return new Selection(vendor, labels, names, 0, minComputeCapability);
    }

    /** Derived from the selection itself, so that a token left on a device by an edited class cannot mislead. */
    public String token() {
        // Devices and DeviceClasses of earlier releases have the digest of this very text.
        String tests = labels.stream()
                .map(test -> "LabelTest[key=%s, negated=%s, values=%s]"
                        .formatted(test.key(), test.negated(), listed(test.values())))
                .collect(Collectors.joining(", "));
        return DnsNames.digest(
                "Selection[vendor=%s, labels=[%s], names=%s, minMemoryMiB=%s, minComputeCapability=%s.%s]"
                        .formatted(
                                vendor,
                                tests,
                                listed(names),
                                minMemoryMiB,
                                minComputeCapability.major(),
                                minComputeCapability.minor()));
    }

    private static String listed(SortedSet<String> values) {
        return "[" + String.join(", ", values) + "]";
    }
}
