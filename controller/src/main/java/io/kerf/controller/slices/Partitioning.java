package io.kerf.controller.slices;

import io.fabric8.kubernetes.api.model.resource.v1.ResourceSlice;
import io.kerf.api.Names;
import io.kerf.api.device.DeviceId;
import io.kerf.api.device.PciAddress;
import io.kerf.controller.gpuclass.Catalog;
import io.kerf.controller.snapshot.Gpu;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * What keeps the devices of each of a node's GPUs apart. Counters do, where a GPU has them. Any other GPU shows only
 * devices that do not overlap: some MIG devices, or else itself whole. The slices record this for the next leader.
 *
 * @param counted the GPUs with counters
 * @param cut the MIG devices of each GPU that shows some without counters
 * @param withdrawn the GPUs that show nothing, until all that was allocated from their last devices is known
 */
record Partitioning(Set<PciAddress> counted, Map<PciAddress, List<DeviceId>> cut, Set<PciAddress> withdrawn) {
    static final String ANNOTATION = Names.DRIVER + "/partitioning";

    static final Partitioning WHOLE = new Partitioning(Set.of(), Map.of(), Set.of());

    /** With counters on each GPU that has a use for them. */
    static Partitioning dynamic(List<Gpu> gpus, Catalog catalog) {
        return new Partitioning(
                gpus.stream().filter(catalog::usesCounters).map(Gpu::address).collect(Collectors.toSet()),
                Map.of(),
                Set.of());
    }

    static Partitioning of(List<ResourceSlice> stored) {
        List<DeviceId> recorded = PoolUpdate.words(stored, ANNOTATION)
                .flatMap(name -> DeviceId.parse(name).stream())
                .toList();
        return new Partitioning(
                stored.stream().flatMap(Partitioning::countedIn).collect(Collectors.toSet()),
                recorded.stream()
                        .filter(device -> device.slot() != null)
                        .collect(Collectors.groupingBy(DeviceId::card)),
                recorded.stream()
                        .filter(device -> device.slot() == null)
                        .map(DeviceId::card)
                        .collect(Collectors.toSet()));
    }

    static Stream<PciAddress> countedIn(ResourceSlice slice) {
        return slice.getSpec().getSharedCounters().stream()
                .flatMap(set -> DeviceId.parse(set.getName()).stream())
                .map(DeviceId::card);
    }

    /** The names of the MIG devices on offer, and of the GPUs that are withdrawn. */
    String annotation() {
        return Stream.concat(
                        cut.values().stream().flatMap(List::stream),
                        withdrawn.stream().map(DeviceId::whole))
                .map(DeviceId::name)
                .sorted()
                .collect(Collectors.joining(" "));
    }
}
