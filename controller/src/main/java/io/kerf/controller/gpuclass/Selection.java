package io.kerf.controller.gpuclass;

import io.kerf.api.DnsNames;
import io.kerf.api.Names;
import io.kerf.controller.snapshot.ComputeCapability;
import io.kerf.controller.snapshot.Gpu;
import java.util.List;
import java.util.Map;
import java.util.Set;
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
 * @param defaultVendors those that it is kept to, since it chooses none itself; empty means any
 */
public record Selection(
        @Nullable String vendor,
        List<LabelTest> labels,
        SortedSet<String> names,
        long minMemoryMiB,
        ComputeCapability minComputeCapability,
        Set<String> defaultVendors) {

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
                && (defaultVendors.isEmpty() || defaultVendors.contains(gpu.vendor()))
                && (names.isEmpty() || names.contains(gpu.name()))
                && labels.stream().allMatch(test -> test.passes(gpu.labels()))
                && gpu.capabilities().memoryMiB() >= minMemoryMiB
                && gpu.computeCapability().isAtLeast(minComputeCapability);
    }

    /** Whether it covers some, and all of those are cut by a mode, which no claim changes. */
    boolean coversOnlyUniformGpus(List<Gpu> fleet) {
        return fleet.stream().anyMatch(this::covers)
                && fleet.stream().allMatch(gpu -> gpu.capabilities().partitionsUniformly() || !covers(gpu));
    }

    Selection withAnyMemory() {
        return new Selection(vendor, labels, names, 0, minComputeCapability, defaultVendors);
    }

    /** Keeps it to these vendors, unless it asks for a vendor, a model or single GPUs, so that no other can join it. */
    Selection orOfVendors(Set<String> defaults) {
        boolean chooses = vendor != null
                || !names.isEmpty()
                || labels.stream()
                        .anyMatch(test -> !test.negated()
                                && !test.values().isEmpty()
                                && Set.of(Names.VENDOR_LABEL, Names.DEVICE_LABEL)
                                        .contains(test.key()));
        return new Selection(vendor, labels, names, minMemoryMiB, minComputeCapability, chooses ? Set.of() : defaults);
    }

    Selection withAnyVendor() {
        return orOfVendors(Set.of());
    }

    /** The only ones that it can cover, sorted. Empty where only its GPUs tell. */
    List<String> vendors() {
        return vendor == null ? defaultVendors.stream().sorted().toList() : List.of(vendor);
    }

    /** False where it takes every GPU of the default vendors, which a DeviceClass can say by itself. */
    boolean needsToken() {
        return vendor != null
                || !labels.isEmpty()
                || !names.isEmpty()
                || minMemoryMiB != 0
                || !minComputeCapability.equals(ComputeCapability.NONE);
    }

    /**
     * Derived from the selection itself, so that a token left on a device by an edited class cannot mislead. The default
     * vendors are not in it: a change of those then leaves the devices of the others as they are.
     */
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
