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

/** The cluster that the node is taken to be in: it has these features, and only the chart's class, with these offers. */
record Assumptions(Features features, List<String> offers, VendorNames vendorNames) {
    static final String CLASS_NAME = "gpu";

    Catalog catalog(List<Gpu> gpus) {
        return CatalogPlanner.plan(
                List.of(defaultClass()), gpus, HandWrittenClasses.NONE, features, VendorSettings.of(vendorNames));
    }

    GpuClassResult outcome(Catalog catalog) {
        return catalog.outcomeOf(defaultClass()).orElseThrow();
    }

    Optional<String> whyInvalid() {
        return Optional.ofNullable(outcome(catalog(List.of())).problem())
                .filter(problem -> problem.reason().isFault())
                .map(GpuClassResult.Problem::message);
    }

    boolean offersPassthrough() {
        return offers.stream().anyMatch("VFIO"::equalsIgnoreCase);
    }

    private GPUClass defaultClass() {
        GPUClass gpuClass = new GPUClass();
        gpuClass.setMetadata(new ObjectMetaBuilder()
                .withName(CLASS_NAME)
                .withUid(CLASS_NAME)
                .withGeneration(1L)
                .build());
        gpuClass.setSpec(GPUClassSpec.offering(offers));
        return gpuClass;
    }
}
