package io.kerf.controller.slices;

import io.kerf.api.device.DeviceId;
import io.kerf.api.device.DeviceName;
import io.kerf.api.device.Profile;
import io.kerf.api.device.ProfileName;
import io.kerf.api.device.Slot;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Describes a node's exclusive devices, and decides their order. The scheduler takes the first that fits. */
final class ExclusiveDevicePlanner {
    /** So that "at least 10Gi" finds the smallest. */
    static final Comparator<SliceDevice> SMALLEST_FIRST = Comparator.comparing(Size::of, Size.ORDER);

    /** The widest placements start at zero, so that end of a GPU is kept free longest. */
    static final Comparator<SliceDevice> FAR_SLOT_FIRST = Comparator.comparingInt(
            each -> -Optional.ofNullable(each.id().slot()).map(Slot::start).orElse(0));

    private record Size(long memoryMiB, int multiprocessors, ProfileName.Variant variant) {
        static final Comparator<Size> ORDER = Comparator.comparingLong(Size::memoryMiB)
                .thenComparingInt(Size::multiprocessors)
                .thenComparing(Size::variant);

        static Size of(SliceDevice device) {
            Optional<ProfileName> shape = shape(device);
            return new Size(
                    device.gpu().memoryMiB(device.id()),
                    shape.flatMap(device.gpu()::profile)
                            .map(Profile::multiprocessors)
                            .orElse(Integer.MAX_VALUE),
                    shape.map(ProfileName::variant).orElse(ProfileName.Variant.PLAIN));
        }
    }

    /** What a sort compares, looked up once for each device and not in each comparison. */
    private record SortKey(Size size, boolean fixed, SliceDevice device) {}

    private ExclusiveDevicePlanner() {}

    /** Whether they are shown or not. Ordinals go by address, so that neither moving nor hiding changes a device. */
    static List<SliceDevice> potential(List<GpuDevices> gpus) {
        List<SliceDevice> unnumbered = new ArrayList<>();
        for (GpuDevices each : gpus) {
            for (DeviceId id : each.potential()) {
                var name = DeviceName.exclusive(id);
                var access = new SliceDevice.Exclusive(each.units(name), 0, 0, each.minRequestMiB(id));
                unnumbered.add(new SliceDevice(each.gpu(), name, each.tokens(), access));
            }
        }

        Map<Optional<ProfileName>, Long> totals = unnumbered.stream()
                .collect(Collectors.groupingBy(ExclusiveDevicePlanner::shape, Collectors.counting()));
        Map<Optional<ProfileName>, Integer> seen = new HashMap<>();
        List<SliceDevice> numbered = new ArrayList<>();
        for (SliceDevice each : sorted(unnumbered.stream(), GpuOrder.NONE)) {
            int nth = seen.merge(shape(each), 1, Integer::sum);
            int later = totals.getOrDefault(shape(each), 0L).intValue() - nth;
            var access = ((SliceDevice.Exclusive) each.access()).numbered(nth - 1, later);
            numbered.add(new SliceDevice(each.gpu(), each.name(), each.tokens(), access));
        }
        return numbered;
    }

    static List<SliceDevice> of(List<GpuDevices> gpus, GpuOrder gpuOrder) {
        Set<DeviceName> shown =
                gpus.stream().flatMap(each -> each.shown().stream()).collect(Collectors.toSet());
        return sorted(potential(gpus).stream().filter(each -> shown.contains(each.name())), gpuOrder);
    }

    /** Within a shape, a partition that exists beats one to be cut, and GPUs fill one by one. */
    private static List<SliceDevice> sorted(Stream<SliceDevice> devices, GpuOrder gpuOrder) {
        return devices.map(each -> new SortKey(Size.of(each), each.gpu().isFixed(each.id()), each))
                .sorted(Comparator.comparing(SortKey::size, Size.ORDER)
                        .thenComparing(key -> !key.fixed())
                        .thenComparing(key -> key.device().gpu(), gpuOrder.order())
                        .thenComparing(SortKey::device, FAR_SLOT_FIRST))
                .map(SortKey::device)
                .toList();
    }

    private static Optional<ProfileName> shape(SliceDevice entry) {
        return SliceDevice.profileOf(entry.id());
    }
}
