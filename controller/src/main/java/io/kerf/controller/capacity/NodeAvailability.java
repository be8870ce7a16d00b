package io.kerf.controller.capacity;

import io.kerf.controller.gpuclass.Catalog;
import io.kerf.controller.gpuclass.Count;
import io.kerf.controller.gpuclass.GpuResource;
import io.kerf.controller.gpuclass.ShareSpec;
import io.kerf.controller.snapshot.Gpu;
import io.kerf.controller.snapshot.UnavailableReason;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;

/**
 * Every device that a node could give.
 *
 * @param undescribed what ails each of the GPUs of which nothing else is known
 * @param counts by the name of the offer; absent for one of which it has nothing in service
 * @param takesPods false for a node that is cordoned or not ready
 */
public record NodeAvailability(
        String node,
        List<GpuAvailability> cards,
        List<UnavailableReason> undescribed,
        Map<String, Count> counts,
        boolean takesPods) {

    /** {@code outages} are by the GPU's name. */
    public static NodeAvailability of(
            String node, List<Gpu> gpus, Map<String, UnavailableReason> outages, List<Taken> taken, Catalog catalog) {
        Map<String, UnavailableReason> others = new HashMap<>(outages);
        List<GpuAvailability> cards = new ArrayList<>();
        gpus.forEach(gpu -> cards.add(GpuAvailability.of(gpu, others.remove(gpu.name()), taken, catalog)));
        Map<String, Count> counts = new HashMap<>();
        for (GpuResource offer : catalog.offers()) {
            var lot = new CandidateSet(items(cards, item -> item.serves(offer)), 1, unit(offer), false);
            var count = new Count(CandidateSearch.most(lot, Scenario.IDLE), CandidateSearch.most(lot, Scenario.NOW));
            if (count.capacity() > 0) {
                counts.put(offer.name(), count);
            }
        }
        return new NodeAvailability(node, List.copyOf(cards), List.copyOf(others.values()), Map.copyOf(counts), true);
    }

    /** Nothing of it counts, but its GPUs can still explain why a pod waits. */
    public NodeAvailability takingNoPods() {
        return new NodeAvailability(node, cards, undescribed, Map.of(), false);
    }

    /** The count of every offer, over all these nodes. */
    public static Map<String, Count> total(Collection<NodeAvailability> nodes, Catalog catalog) {
        Map<String, Count> totals = new HashMap<>();
        catalog.offers().forEach(offer -> totals.put(offer.name(), Count.NONE));
        for (NodeAvailability node : nodes) {
            node.counts().forEach((name, count) -> totals.computeIfPresent(name, (_, sum) -> sum.plus(count)));
        }
        return totals;
    }

    /** In the order that a {@link CandidateSet} needs. */
    public List<DeviceAvailability> items(Predicate<DeviceAvailability> wanted) {
        return items(cards, wanted);
    }

    private static List<DeviceAvailability> items(List<GpuAvailability> cards, Predicate<DeviceAvailability> wanted) {
        List<DeviceAvailability> items = new ArrayList<>();
        for (GpuAvailability card : cards) {
            for (DeviceAvailability item : card.items()) {
                if (wanted.test(item)) {
                    items.add(item);
                }
            }
        }
        return items;
    }

    /** What the quantity 1 takes. A percent is not a client: one share may be of many. */
    private static Amounts unit(GpuResource offer) {
        ShareSpec share = offer.share();
        if (share == null) {
            return new Amounts(Amounts.WHOLE, 0, 1);
        }
        return share.percent() == null ? new Amounts(1, 0, 0) : new Amounts(share.percent(), 0, 1);
    }
}
