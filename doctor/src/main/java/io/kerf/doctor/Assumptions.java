package io.kerf.doctor;

import io.fabric8.kubernetes.api.model.ObjectMetaBuilder;
import io.kerf.controller.gpuclass.Catalog;
import io.kerf.controller.gpuclass.CatalogPlanner;
import io.kerf.controller.gpuclass.GpuClassResult;
import io.kerf.controller.gpuclass.HandWrittenClasses;
import io.kerf.controller.gpuclass.VendorNames;
import io.kerf.controller.gpuclass.VendorSettings;
import io.kerf.controller.scheduler.Features;
import io.kerf.controller.snapshot.Gpu;
import io.kerf.kube.v1alpha1.GPUClass;
import io.kerf.kube.v1alpha1.GPUClassSpec;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** The cluster that the node is taken to be in: it has these features, and only the default classes, with these offers. */
record Assumptions(Features features, List<String> offers, VendorNames vendorNames) {
    static final String CLASS_NAME = "gpu";

    Catalog catalog(List<Gpu> gpus) {
        var vendors = new VendorSettings(Set.of(vendorNames.vendor()), List.of(vendorNames));
        return CatalogPlanner.plan(classes(gpus), gpus, HandWrittenClasses.NONE, features, vendors);
    }

    /** One for each class. */
    List<GpuClassResult> outcomes(Catalog catalog, List<Gpu> gpus) {
        return classes(gpus).stream()
                .map(each -> catalog.outcomeOf(each).orElseThrow())
                .toList();
    }

    Optional<String> whyInvalid() {
        return Optional.ofNullable(
                        outcomes(catalog(List.of()), List.of()).getFirst().problem())
                .filter(problem -> problem.reason().isFault())
                .map(GpuClassResult.Problem::message);
    }

    boolean offersPassthrough() {
        return offers.stream().anyMatch("VFIO"::equalsIgnoreCase);
    }

    /** Each vendor but the default one has a class of its own name. */
    private List<GPUClass> classes(List<Gpu> gpus) {
        return (gpus.isEmpty() ? Stream.of(vendorNames.vendor()) : gpus.stream().map(Gpu::vendor))
                .distinct()
                .map(vendor -> vendor.equals(vendorNames.vendor())
                        ? gpuClass(CLASS_NAME, GPUClassSpec.offering(offers))
                        : gpuClass(vendor, GPUClassSpec.offering(offers).withVendor(vendor)))
                .toList();
    }

    private static GPUClass gpuClass(String name, GPUClassSpec spec) {
        GPUClass gpuClass = new GPUClass();
        gpuClass.setMetadata(new ObjectMetaBuilder()
                .withName(name)
                .withUid(name)
                .withGeneration(1L)
                .build());
        gpuClass.setSpec(spec);
        return gpuClass;
    }
}
