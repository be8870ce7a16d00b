package io.kerf.controller.gpuclass;

import io.kerf.controller.snapshot.Gpu;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Which offers can be served by one GPU.
 *
 * @param kinds the GPUs that differ in this respect
 */
record Overlaps(Set<Kind> kinds) {
    record Kind(String vendor, Set<Selection> selections) {
        boolean serves(GpuResource offer) {
            return selections.contains(offer.selection())
                    && (offer.alias() == null || offer.alias().vendor().equals(vendor));
        }
    }

    static Overlaps of(Collection<GpuResource> offers, List<Gpu> fleet) {
        Set<Selection> all = offers.stream().map(GpuResource::selection).collect(Collectors.toSet());
        return new Overlaps(fleet.stream()
                .map(gpu -> new Kind(
                        gpu.vendor(),
                        all.stream().filter(each -> each.covers(gpu)).collect(Collectors.toSet())))
                .collect(Collectors.toSet()));
    }

    /** Where one has no GPU yet, they overlap if the GPUs that it gets are likely to be the other's too. */
    boolean test(GpuResource first, GpuResource second) {
        if (hasGpus(first) && hasGpus(second)) {
            return kinds.stream().anyMatch(kind -> kind.serves(first) && kind.serves(second));
        }
        List<String> ofFirst = vendorsOf(first);
        List<String> ofSecond = vendorsOf(second);
        return (ofFirst.isEmpty() || ofSecond.isEmpty() || !Collections.disjoint(ofFirst, ofSecond))
                && (first.selection().equals(second.selection())
                        || !first.selection().needsToken()
                        || !second.selection().needsToken());
    }

    /** Whether the selection covers every GPU that the offer could give, now or later. */
    boolean includes(Selection outer, GpuResource offer) {
        if (outer.needsToken() || outer.vendors().isEmpty()) {
            return !outer.needsToken() || outer.equals(offer.selection());
        }
        // An offer of no stated vendor has chosen its GPUs one by one, or by model.
        return outer.vendors().containsAll(vendorsOf(offer))
                && kinds.stream()
                        .filter(kind -> kind.serves(offer))
                        .allMatch(kind -> outer.vendors().contains(kind.vendor()));
    }

    private boolean hasGpus(GpuResource offer) {
        return kinds.stream().anyMatch(kind -> kind.serves(offer));
    }

    private static List<String> vendorsOf(GpuResource offer) {
        return offer.alias() == null
                ? offer.selection().vendors()
                : List.of(offer.alias().vendor());
    }
}
