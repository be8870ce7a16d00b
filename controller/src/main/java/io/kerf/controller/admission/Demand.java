package io.kerf.controller.admission;

import io.kerf.controller.gpuclass.GpuResource;
import io.kerf.controller.gpuclass.NodeCapacity;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * All that a pod asks of one offer and, for shares, of one size.
 *
 * <p>The pod's devices are numbered from zero, and each container gets a range of them. As with a device plugin,
 * containers that run together get different ones, and an init container borrows those of the containers after it.
 *
 * @param percent the size of each share; absent for exclusive devices
 */
record Demand(
        GpuResource offer,
        Set<NodeCapacity> supplies,
        @Nullable Integer percent,
        List<Ask> asks) {
    /** The devices {@code from} to {@code to}, exclusive. */
    record Range(int from, int to) {
        int size() {
            return to - from;
        }

        boolean contains(Range other) {
            return from <= other.from && other.to <= to;
        }
    }

    record Ask(Container container, Range devices) {}

    /** This demand and that of a container which starts after all the others. */
    Demand and(Container container, int quantity) {
        int from = asks.stream()
                .filter(ask -> ask.container().lasting())
                .mapToInt(ask -> ask.devices().size())
                .sum();
        List<Ask> more = new ArrayList<>(asks);
        more.add(new Ask(container, new Range(from, from + quantity)));
        return new Demand(offer, supplies, percent, more);
    }

    int count() {
        return asks.stream().mapToInt(ask -> ask.devices().to()).max().orElse(0);
    }

    @Override
    public String toString() {
        return "%d of %s%s"
                .formatted(count(), offer.resourceName(), percent == null ? "" : " at " + percent + " percent");
    }

    boolean reusesDevices() {
        return total() > count();
    }

    /** What it would take if no container borrowed. */
    int total() {
        return asks.stream().mapToInt(ask -> ask.devices().size()).sum();
    }

    /** The devices cut at every container's bounds. Each piece becomes a claim, so a container sees only its own. */
    List<Range> pieces() {
        TreeSet<Integer> bounds = new TreeSet<>();
        asks.forEach(
                ask -> bounds.addAll(List.of(ask.devices().from(), ask.devices().to())));
        List<Integer> sorted = List.copyOf(bounds);
        List<Range> pieces = new ArrayList<>();
        for (int i = 1; i < sorted.size(); i++) {
            pieces.add(new Range(sorted.get(i - 1), sorted.get(i)));
        }
        return pieces;
    }
}
