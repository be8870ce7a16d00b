package io.kerf.doctor;

import io.fabric8.kubernetes.api.model.ObjectMetaBuilder;
import io.kerf.controller.gpuclass.Catalog;
import io.kerf.controller.gpuclass.CatalogPlanner;
import io.kerf.controller.gpuclass.GpuClassResult;
import io.kerf.controller.gpuclass.VendorNames;
import io.kerf.controller.scheduler.Features;
import io.kerf.controller.snapshot.Gpu;
import io.kerf.kube.v1alpha1.GPUClass;
import io.kerf.kube.v1alpha1.GPUClassSpec;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** The cluster that the node is taken to be in: it has these features, and only the chart's pool, with these offers. */
record Assumptions(Features features, List<String> offers, VendorNames vendorNames) {
    static final String POOL = "gpu";

    Catalog catalog(List<Gpu> gpus) {
        return CatalogPlanner.plan(List.of(pool()), gpus, Set.of(), features, vendorNames, Map.of());
    }

    GpuClassResult outcome(Catalog catalog) {
        return catalog.outcomeOf(pool()).orElseThrow();
    }

    Optional<String> whyInvalid() {
        return Optional.ofNullable(outcome(catalog(List.of())).problem())
                .filter(problem -> problem.reason().isFault())
                .map(GpuClassResult.Problem::message);
    }

    boolean offersPassthrough() {
        return offers.stream().anyMatch("VFIO"::equalsIgnoreCase);
    }

    private GPUClass pool() {
        GPUClass pool = new GPUClass();
        pool.setMetadata(new ObjectMetaBuilder()
                .withName(POOL)
                .withUid(POOL)
                .withGeneration(1L)
                .build());
        pool.setSpec(GPUClassSpec.offering(offers));
        return pool;
    }
}
