package io.kerf.controller.gpuclass;

import io.kerf.controller.snapshot.Gpu;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Which offers can be served by one GPU.
 *
 * @param kinds the GPUs that differ in this respect
 */
record Overlaps(Set<Kind> kinds) {
    record Kind(String vendor, Set<Selection> selections) {
        boolean serves(GpuResource offer) {
            return selections.contains(offer.selection()) && mayBe(vendor, vendorOf(offer));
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
        return mayBe(vendorOf(first), vendorOf(second))
                && (first.selection().equals(second.selection())
                        || first.selection().equals(Selection.ALL)
                        || second.selection().equals(Selection.ALL));
    }

    private boolean hasGpus(GpuResource offer) {
        return kinds.stream().anyMatch(kind -> kind.serves(offer));
    }

    private static @Nullable String vendorOf(GpuResource offer) {
        return offer.alias() == null
                ? offer.selection().vendor()
                : offer.alias().vendor();
    }

    private static boolean mayBe(@Nullable String vendor, @Nullable String other) {
        return vendor == null || other == null || vendor.equals(other);
    }
}
