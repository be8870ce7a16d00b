package io.kerf.controller.gpuclass;

import io.kerf.api.device.ProfileName;
import io.kerf.api.device.Strategy;
import io.kerf.controller.gpuclass.Catalog.Lookup;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Finds what one of the {@link VendorNames} stands for, or says why it stands for nothing.
 *
 * @param outcome of the GPUClass behind those names, if that exists
 */
record VendorNameLookup(
        Catalog catalog, VendorNames vendorNames, @Nullable GpuClassResult outcome, List<ClassDefinition> rules) {
    Lookup find(String resource) {
        String className = vendorNames.gpuClass();
        if (outcome == null) {
            return new Lookup.Unknown(
                    "it stands for the GPUs of GPUClass %s, which does not exist".formatted(className));
        }
        Optional<ProfileName> profile = vendorNames.profileOf(resource);
        String spelt = profile.map(vendorNames::resourceOf).orElse(resource);
        List<GpuResource> aliases = outcome.offers().stream()
                .filter(offer -> vendorNames.covers(offer.resourceName()))
                .toList();
        List<String> valid = aliases.stream().map(GpuResource::resourceName).toList();
        return aliases.stream()
                .filter(alias -> alias.resourceName().equals(spelt))
                .findAny()
                .or(() -> profile.filter(_ -> aliases.stream()
                                .noneMatch(alias -> alias.shape().isPartition()))
                        .flatMap(this::awaitedAlias))
                .map(catalog::found)
                .or(() -> resource.equals(vendorNames.gpu())
                        ? catalog.missing(className)
                        : profile.flatMap(each -> catalog.missing(className + "-" + each.token())))
                .or(() -> resource.equals(vendorNames.shared())
                        ? catalog.missing(className + "-" + Strategy.TIME_SLICING.token() + GpuResource.PERCENT)
                        : Optional.empty())
                .orElseGet(() -> new Lookup.Unknown("GPUClass %s offers no such %s device%s"
                        .formatted(
                                className,
                                vendorNames.vendor(),
                                valid.isEmpty() ? "" : "; valid names: " + Choices.near(resource, valid))));
    }

    /** What a profile's name would stand for, once the class has a GPU that can be cut. */
    private Optional<GpuResource> awaitedAlias(ProfileName profile) {
        return rules.stream()
                .filter(rule -> rule.gpuClass().name().equals(vendorNames.gpuClass()))
                .flatMap(rule -> rule.offerNamed(vendorNames.gpuClass() + "-" + profile.token()).stream())
                .findAny()
                .flatMap(offer -> vendorNames.aliasOf(offer, Map.of()));
    }
}
