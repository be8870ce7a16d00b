package io.kerf.controller.publish;

import io.fabric8.kubernetes.api.model.resource.v1.CounterSet;
import io.fabric8.kubernetes.api.model.resource.v1.Device;
import io.kerf.controller.cluster.Features;
import io.kerf.controller.cluster.Gpu;
import io.kerf.controller.gpuclass.Catalog;
import java.util.ArrayList;
import java.util.List;

/** Spreads a node's devices and counters over slices. No layout is valid both on 1.34 and after it. */
interface SliceLayout {
    /**
     * The content of one slice.
     *
     * @param suffix ends the slice's name
     * @param scope names all that could ever be in this slice. It depends on the hardware and not on its use, so that a
     *     device does not move between slices
     * @param lineup of the GPUs whose exclusive devices are in this slice
     */
    record Content(String suffix, List<String> scope, Lineup lineup, List<CounterSet> counters, List<Device> devices) {}

    /** The GPUs whose exclusive devices share each slice. */
    List<CardGroup> group(List<Gpu> cards);

    List<Content> arrangeExclusive(List<CardGroup> groups, Lineup lineup, List<Listing> listings);

    /** Shared devices take no counters, so every version accepts the same slices of them. */
    default Content finishShared(Content slice) {
        return slice;
    }

    /** All slices of one node, given the lineup in those that it has now. */
    static List<Content> arrange(List<Gpu> cards, Occupancy occupancy, Lineup published, Catalog catalog) {
        SliceLayout layout = of(catalog.features());
        List<CardGroup> exclusive = layout.group(cards);
        Lineup lineup = published.revised(exclusive, occupancy);
        List<Content> slices = new ArrayList<>(
                layout.arrangeExclusive(exclusive, lineup, Listings.of(cards, occupancy, lineup, catalog)));
        List<ShareSlices.Group> groups = ShareSlices.of(cards, occupancy, lineup, catalog);
        for (int i = 0; i < groups.size(); i++) {
            List<Device> devices =
                    groups.get(i).listings().stream().map(Devices::of).toList();
            slices.add(layout.finishShared(
                    new Content("shares-" + i, groups.get(i).scope(), Lineup.NONE, List.of(), devices)));
        }
        return slices;
    }

    private static SliceLayout of(Features features) {
        return features.minor() <= 34 ? new CombinedLayout(features) : new SplitLayout(features);
    }
}
