package io.kerf.controller.slices;

import static java.util.stream.Collectors.groupingBy;

import io.fabric8.kubernetes.api.model.resource.v1.ResourceSlice;
import io.kerf.api.Names;
import io.kerf.api.device.DeviceId;
import io.kerf.api.device.DeviceName;
import io.kerf.api.device.PciAddress;
import io.kerf.controller.snapshot.Gpu;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/**
 * The order in which the scheduler is to try a node's GPUs: those that are cut already, and then the idle ones, of
 * which the link group with the fewest left goes first. So whole GPUs and whole groups are broken into last.
 *
 * <p>A slice is reordered only when that no longer holds. A pod that takes the first place that fits never brings that
 * about, and a GPU keeps its place while the {@link IdleClock} has it as just freed, so a burst of pods costs no write.
 * Each slice records its order, so a restart costs none either.
 *
 * @param gpus by name
 */
record GpuOrder(List<String> gpus) {
    static final String ANNOTATION = Names.DRIVER + "/lineup";

    /** Leaves the GPUs in the order of their addresses. */
    static final GpuOrder NONE = new GpuOrder(List.of());

    private enum Use {
        CUT,
        IDLE,
        /** Nothing more can go there, or it has just been freed, so no write is spent on its place. */
        INDIFFERENT
    }

    static GpuOrder of(List<ResourceSlice> stored) {
        return new GpuOrder(PoolUpdate.words(stored, ANNOTATION).toList());
    }

    String annotation() {
        return String.join(" ", gpus);
    }

    /** A GPU that is new comes last. */
    Comparator<Gpu> order() {
        return Comparator.comparingInt((Gpu gpu) -> gpus.contains(gpu.name()) ? gpus.indexOf(gpu.name()) : gpus.size())
                .thenComparing(Gpu::address);
    }

    GpuOrder within(GpuGroup group) {
        return new GpuOrder(group.gpus().stream().sorted(order()).map(Gpu::name).toList());
    }

    /** No GPU leaves its group: on 1.34 its counters are in that slice. */
    GpuOrder revised(List<GpuGroup> groups, Occupancy occupancy) {
        var uses = new Uses(
                occupancy.all().map(DeviceName::hardware).collect(groupingBy(DeviceId::card)), occupancy.justFreed());
        Comparator<Gpu> uncut = byLinkGroup(
                groups.stream().flatMap(group -> group.gpus().stream()).toList(), uses);
        return new GpuOrder(groups.stream()
                .flatMap(group -> revised(group.gpus().stream().sorted(order()).toList(), uses, uncut).stream())
                .map(Gpu::name)
                .toList());
    }

    private static List<Gpu> revised(List<Gpu> present, Uses uses, Comparator<Gpu> uncut) {
        List<Gpu> best = Stream.concat(
                        present.stream().filter(gpu -> uses.of(gpu) == Use.CUT),
                        present.stream().filter(gpu -> uses.of(gpu) != Use.CUT).sorted(uncut))
                .toList();
        return uses.ranked(present).equals(uses.ranked(best)) ? present : best;
    }

    private static Comparator<Gpu> byLinkGroup(List<Gpu> gpus, Uses uses) {
        Map<String, List<Gpu>> linked =
                gpus.stream().collect(groupingBy(gpu -> gpu.state().linkGroup()));
        Comparator<List<Gpu>> fewestIdle = Comparator.comparingLong((List<Gpu> group) ->
                        group.stream().filter(gpu -> uses.of(gpu) == Use.IDLE).count())
                .thenComparing(group -> group.getFirst().address());
        return Comparator.comparing((Gpu gpu) -> linked.getOrDefault(gpu.state().linkGroup(), List.of(gpu)), fewestIdle)
                .thenComparing(Gpu::address);
    }

    private record Uses(Map<PciAddress, List<DeviceId>> taken, Set<PciAddress> justFreed) {
        Use of(Gpu gpu) {
            List<DeviceId> devices = taken.getOrDefault(gpu.address(), List.of());
            if (!gpu.ready() || devices.contains(DeviceId.whole(gpu.address())) || justFreed.contains(gpu.address())) {
                return Use.INDIFFERENT;
            }
            return devices.isEmpty() && gpu.state().fixedPartitions().isEmpty() ? Use.IDLE : Use.CUT;
        }

        List<Gpu> ranked(List<Gpu> gpus) {
            return gpus.stream().filter(gpu -> of(gpu) != Use.INDIFFERENT).toList();
        }
    }
}
