package io.kerf.controller.partitionable;

import static io.kerf.controller.Fixtures.ALL_GATES;
import static io.kerf.controller.Fixtures.H100;
import static io.kerf.controller.Fixtures.gpuClass;

import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodBuilder;
import io.fabric8.kubernetes.api.model.Quantity;
import io.kerf.controller.Fixtures;
import io.kerf.controller.gpuclass.Catalog;
import io.kerf.controller.gpuclass.HandWrittenClasses;
import io.kerf.controller.pending.MigDemand;
import io.kerf.controller.pending.MigDemandReader;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Pods that wait for a MIG device. Those with different pools have different demands. */
final class Pods {
    private static final Catalog CATALOG =
            Fixtures.catalog(ALL_GATES, Fixtures.node(H100, 1), gpuClass("gpu", "{offers: [Whole, MIG]}"));

    private Pods() {}

    static Pod waiting(String namespace, String uid, String pool) {
        return new PodBuilder()
                .withNewMetadata()
                .withNamespace(namespace)
                .withUid(uid)
                .withCreationTimestamp("2026-01-01T00:00:00Z")
                .endMetadata()
                .withNewSpec()
                .withNodeSelector(Map.of("pool", pool))
                .addNewContainer()
                .withNewResources()
                .addToLimits("gpu.deckhouse.io/gpu-1g10gb", new Quantity("1"))
                .endResources()
                .endContainer()
                .endSpec()
                .withNewStatus()
                .addNewCondition()
                .withType("PodScheduled")
                .withStatus("False")
                .withMessage("cannot allocate all claims")
                .endCondition()
                .endStatus()
                .build();
    }

    static Optional<MigDemand> demandOf(Pod pod) {
        return new MigDemandReader(CATALOG, List.of(), HandWrittenClasses.NONE, (_, _) -> Optional.empty()).of(pod);
    }

    static MigDemand demand(String pool) {
        return demandOf(waiting("any", "any", pool)).orElseThrow();
    }
}
