package io.kerf.controller.gpuclass;

import io.kerf.controller.snapshot.StaleResourceNames;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * What the chart says of vendors.
 *
 * @param defaults those whose GPUs a class covers if it chooses no vendor; empty for all
 * @param names of the vendors' device plugins, served now or not
 */
public record VendorSettings(Set<String> defaults, List<VendorNames> names) {
    public static final VendorSettings NONE = new VendorSettings(Set.of(), List.of());

    public static VendorSettings of(VendorNames... names) {
        return new VendorSettings(Set.of(), List.of(names));
    }

    boolean isDefault(String vendor) {
        return defaults.isEmpty() || defaults.contains(vendor);
    }

    /** Those of a Node's resources that are a vendor's names. */
    public StaleResourceNames among(Set<String> resources) {
        return new StaleResourceNames(names.stream()
                .flatMap(each -> resources.stream().flatMap(resource -> each.devicesOf(resource).stream()))
                .collect(Collectors.toSet()));
    }
}
