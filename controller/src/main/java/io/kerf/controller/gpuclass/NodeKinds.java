package io.kerf.controller.gpuclass;

import static java.util.stream.Collectors.groupingBy;

import io.kerf.api.device.Capabilities;
import io.kerf.api.device.Partition;
import io.kerf.api.device.Slot;
import io.kerf.controller.snapshot.Gpu;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** A fleet has many nodes of few kinds, and a {@link NodeCapacity} needs working out only once for each kind. */
final class NodeKinds {
    private NodeKinds() {}

    /** All that a supply depends on. */
    private record GpuKind(String vendor, Capabilities capabilities, List<Slot> fixed, List<Selection> coveredBy) {
        static GpuKind of(Gpu gpu, List<Selection> selections) {
            return new GpuKind(
                    gpu.vendor(),
                    gpu.capabilities(),
                    gpu.state().fixedPartitions().stream().map(Partition::slot).toList(),
                    selections.stream().filter(each -> each.covers(gpu)).toList());
        }
    }

    /** The GPUs of one node of each kind that these offers can tell apart. */
    static Collection<List<Gpu>> oneOfEach(List<Gpu> fleet, Collection<GpuResource> offers) {
        List<Selection> selections =
                offers.stream().map(GpuResource::selection).distinct().toList();
        Map<List<GpuKind>, List<Gpu>> byKind = new HashMap<>();
        for (List<Gpu> node : fleet.stream().collect(groupingBy(Gpu::node)).values()) {
            byKind.putIfAbsent(
                    node.stream().map(gpu -> GpuKind.of(gpu, selections)).toList(), node);
        }
        return byKind.values();
    }
}
