package io.kerf.controller.slices;

import io.fabric8.kubernetes.api.model.resource.v1.CounterSet;
import io.fabric8.kubernetes.api.model.resource.v1.Device;
import io.kerf.controller.scheduler.Features;
import io.kerf.controller.snapshot.Gpu;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;

/** GPUs that share a slice. The scheduler keeps the order within a slice only, so each holds as many as fit. */
record GpuGroup(List<Gpu> cards, Features features) {
    /** Splits the GPUs, in order, into the longest runs that fit. */
    static List<GpuGroup> split(List<Gpu> cards, Features features, Predicate<GpuGroup> fits) {
        List<GpuGroup> groups = new ArrayList<>();
        int from = 0;
        while (from < cards.size()) {
            int to = from + 1;
            while (to < cards.size() && fits.test(new GpuGroup(cards.subList(from, to + 1), features))) {
                to++;
            }
            groups.add(new GpuGroup(cards.subList(from, to), features));
            from = to;
        }
        return groups;
    }

    List<String> scope() {
        return cards.stream().map(Gpu::name).toList();
    }

    int mostDevices() {
        return cards.stream()
                .mapToInt(gpu -> gpu.potentialDevices(features).size())
                .sum();
    }

    List<CounterSet> counters() {
        return cards.stream()
                .filter(gpu -> features.cutsOnDemand()
                        && !gpu.capabilities().profiles().isEmpty())
                .map(DeviceEncoder::counterSet)
                .toList();
    }

    List<Device> devices(List<SliceDevice> listings) {
        List<String> names = scope();
        return listings.stream()
                .filter(listing -> names.contains(listing.gpu().name()))
                .map(DeviceEncoder::of)
                .toList();
    }
}
