package io.kerf.node.deviceplugin;

import static java.util.Comparator.comparing;
import static java.util.Comparator.comparingLong;

import io.kerf.api.device.DeviceName;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.ToLongFunction;

/**
 * Picks the devices for one container, one after another, from those that the kubelet has free. It compares devices, so
 * a pick costs the same however many replicas each has.
 */
final class PreferredAllocation {
    /** The devices of one device. */
    private static final class Device {
        final ListedDevice first;
        final Deque<String> free = new ArrayDeque<>();
        int replicas;
        int chosen;

        Device(ListedDevice first) {
            this.first = first;
        }

        int busy() {
            return replicas - free.size();
        }
    }

    private final Collection<Device> devices;
    private final List<String> chosen = new ArrayList<>();
    private final int size;

    private PreferredAllocation(List<ListedDevice> all, Set<String> available, Set<String> required, int size) {
        this.size = size;
        Map<DeviceName, Device> byName = new LinkedHashMap<>();
        for (ListedDevice entry : all) {
            Device device = byName.computeIfAbsent(entry.device(), _ -> new Device(entry));
            device.replicas++;
            if (required.contains(entry.id())) {
                device.chosen++;
                chosen.add(entry.id());
            } else if (available.contains(entry.id())) {
                device.free.add(entry.id());
            }
        }
        devices = byName.values();
    }

    /** The given order of devices comes before that by topology or load. */
    static List<String> choose(
            List<ListedDevice> all,
            Set<String> available,
            Set<String> required,
            int size,
            boolean packed,
            Comparator<ListedDevice> first) {
        var preference = new PreferredAllocation(all, available, required, size);
        boolean wholeGpus = all.stream()
                .allMatch(entry -> entry.device().strategy() == null
                        && entry.device().hardware().slot() == null);
        while (preference.chosen.size() < size) {
            Device best = preference.devices.stream()
                    .filter(device -> !device.free.isEmpty())
                    .min(comparing((Device device) -> device.first, first)
                            .thenComparing(wholeGpus ? preference.nearest() : preference.byLoad(packed)))
                    .orElse(null);
            if (best == null) {
                break;
            }
            best.chosen++;
            preference.chosen.add(best.free.remove());
        }
        return preference.chosen;
    }

    private Comparator<Device> nearest() {
        return together(ListedDevice::linkGroup).thenComparing(together(ListedDevice::numaNode));
    }

    /** A group that has been started on; else the smallest that is enough, to keep large ones whole; else the largest. */
    private Comparator<Device> together(Function<ListedDevice, Object> group) {
        ToLongFunction<Device> taken = sum(device -> device.chosen, group);
        ToLongFunction<Device> left = sum(device -> device.free.size(), group);
        int missing = size - chosen.size();
        return comparing((Device device) -> taken.applyAsLong(device) == 0)
                .thenComparing(device -> left.applyAsLong(device) < missing)
                .thenComparingLong(device -> Math.abs(left.applyAsLong(device) - missing));
    }

    /** A second replica of one device gives a container nothing more, so it comes last under either order. */
    private Comparator<Device> byLoad(boolean packed) {
        Comparator<Device> idlest = comparingLong(Device::busy)
                .thenComparingLong(
                        sum(Device::busy, entry -> entry.device().hardware().card()));
        return comparingLong((Device device) -> device.chosen).thenComparing(packed ? idlest.reversed() : idlest);
    }

    /** The total of this amount in a given device's group. */
    private ToLongFunction<Device> sum(ToLongFunction<Device> amount, Function<ListedDevice, Object> group) {
        Map<Object, Long> sums = new HashMap<>();
        devices.forEach(device -> sums.merge(group.apply(device.first), amount.applyAsLong(device), Long::sum));
        return device -> sums.getOrDefault(group.apply(device.first), 0L);
    }
}
