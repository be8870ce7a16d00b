package io.kerf.controller.slices;

import static io.kerf.controller.Fixtures.catalog;
import static io.kerf.controller.Fixtures.gpuClass;

import io.kerf.controller.gpuclass.Catalog;
import io.kerf.controller.scheduler.Features;
import io.kerf.controller.slices.SliceLayout.Content;
import io.kerf.controller.snapshot.Gpu;
import io.kerf.controller.snapshot.NodeSnapshot;
import java.time.Instant;
import java.util.List;
import java.util.Map;

/** The steps of a plan for a partitionable node that has no slices yet. */
final class Plans {
    static final Occupancy IDLE = new Occupancy(List.of(), Map.of());

    private Plans() {}

    /** With one class, of whole GPUs and MIG devices. */
    static Catalog defaultCatalog(Features features, List<Gpu> gpus) {
        return catalog(features, gpus, gpuClass("gpu", "{}"));
    }

    static List<GpuDevices> devices(List<Gpu> gpus, Occupancy occupancy, Catalog catalog) {
        return GpuDevices.of(gpus, occupancy, Partitioning.dynamic(gpus, catalog), catalog);
    }

    static List<Content> arrange(List<Gpu> gpus, Occupancy occupancy, Catalog catalog) {
        return SliceLayout.arrange(devices(gpus, occupancy, catalog), occupancy, GpuOrder.NONE, catalog);
    }

    static SlicePlan plan(NodeSnapshot node, Catalog catalog, SlicePlan.Clocks clocks, Instant now) {
        return SlicePlan.of(node, catalog, Scheduling.PARTITIONABLE, List.of(), clocks, now);
    }
}
