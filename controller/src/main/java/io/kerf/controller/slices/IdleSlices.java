package io.kerf.controller.slices;

import io.fabric8.kubernetes.api.model.resource.v1.ResourceSlice;
import io.kerf.controller.gpuclass.Catalog;
import io.kerf.controller.snapshot.Gpu;
import io.kerf.controller.snapshot.NodeSnapshot;
import java.time.Instant;
import java.util.List;

/** The slices that the publisher would create for a partitionable node on which no claim is allocated. */
public final class IdleSlices {
    private IdleSlices() {}

    public static List<ResourceSlice> of(String node, List<Gpu> gpus, Catalog catalog) {
        return SlicePlan.of(
                        NodeSnapshot.idle(node, gpus),
                        catalog,
                        Scheduling.PARTITIONABLE,
                        List.of(),
                        SlicePlan.Clocks.EMPTY,
                        Instant.EPOCH)
                .inputs()
                .update(node, List.of())
                .creates();
    }
}
