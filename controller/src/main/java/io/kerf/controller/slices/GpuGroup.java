package io.kerf.controller.slices;

import io.fabric8.kubernetes.api.model.resource.v1.CounterSet;
import io.fabric8.kubernetes.api.model.resource.v1.Device;
import io.kerf.controller.scheduler.Features;
import io.kerf.controller.snapshot.Gpu;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;

/** GPUs that share a slice. The scheduler keeps the order within a slice only, so each holds as many as fit. */
record GpuGroup(List<Gpu> gpus, Features features) {
    /** Splits the GPUs, in order, into the longest runs that fit. */
    static List<GpuGroup> split(List<Gpu> gpus, Features features, Predicate<GpuGroup> fits) {
        List<GpuGroup> groups = new ArrayList<>();
        int from = 0;
        while (from < gpus.size()) {
            int to = from + 1;
            while (to < gpus.size() && fits.test(new GpuGroup(gpus.subList(from, to + 1), features))) {
                to++;
            }
            groups.add(new GpuGroup(gpus.subList(from, to), features));
            from = to;
        }
        return groups;
    }

    List<String> scope() {
        return gpus.stream().map(Gpu::name).toList();
    }

    int mostDevices() {
        return gpus.stream()
                .mapToInt(gpu -> gpu.potentialDevices(features).size())
                .sum();
    }

    List<CounterSet> counters() {
        return gpus.stream()
                .filter(gpu -> features.cutsOnDemand()
                        && !gpu.capabilities().profiles().isEmpty())
                .map(DeviceEncoder::counterSet)
                .toList();
    }

    List<Device> devices(List<SliceDevice> entries) {
        List<String> names = scope();
        return entries.stream()
                .filter(entry -> names.contains(entry.gpu().name()))
                .map(DeviceEncoder::of)
                .toList();
    }
}
