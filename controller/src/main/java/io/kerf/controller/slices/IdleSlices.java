package io.kerf.controller.slices;

import io.fabric8.kubernetes.api.model.resource.v1.ResourceSlice;
import io.kerf.controller.gpuclass.Catalog;
import io.kerf.controller.snapshot.Gpu;
import java.util.List;
import java.util.Map;

/** The slices that the publisher would create for a node on which no claim is allocated. */
public final class IdleSlices {
    private IdleSlices() {}

    public static List<ResourceSlice> of(String node, List<Gpu> cards, Catalog catalog) {
        var wanted = SliceLayout.arrange(cards, Occupancy.of(List.of(), Map.of()), GpuOrder.of(List.of()), catalog);
        return PoolUpdate.plan(node, List.of(), wanted, List.of()).creates();
    }
}
