package io.kerf.controller.slices;

import io.fabric8.kubernetes.api.model.resource.v1.CounterSet;
import io.fabric8.kubernetes.api.model.resource.v1.Device;
import io.kerf.controller.snapshot.Gpu;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;

/** GPUs that are tried in one {@link GpuOrder}, or whose counters share a slice. */
record GpuGroup(List<GpuDevices> members) {
    /** Splits the GPUs, in order, into the longest runs that fit. */
    static List<GpuGroup> split(List<GpuDevices> gpus, Predicate<GpuGroup> fits) {
        List<GpuGroup> groups = new ArrayList<>();
        int from = 0;
        while (from < gpus.size()) {
            int to = from + 1;
            while (to < gpus.size() && fits.test(new GpuGroup(gpus.subList(from, to + 1)))) {
                to++;
            }
            groups.add(new GpuGroup(gpus.subList(from, to)));
            from = to;
        }
        return groups;
    }

    List<Gpu> gpus() {
        return members.stream().map(GpuDevices::gpu).toList();
    }

    List<String> scope() {
        return gpus().stream().map(Gpu::name).toList();
    }

    int mostDevices() {
        return members.stream().mapToInt(GpuDevices::mostListed).sum();
    }

    /** How many exclusive devices it would show if none were hidden. */
    int listedDevices() {
        return members.stream().mapToInt(each -> each.listed().size()).sum();
    }

    List<CounterSet> counters() {
        return members.stream()
                .filter(each -> each.counters() != GpuDevices.Counters.NONE)
                .map(each -> DeviceEncoder.counterSet(each.gpu()))
                .toList();
    }

    List<Device> devices(List<SliceDevice> entries) {
        List<String> names = scope();
        return DeviceEncoder.of(entries.stream()
                .filter(entry -> names.contains(entry.gpu().name()))
                .toList());
    }
}
