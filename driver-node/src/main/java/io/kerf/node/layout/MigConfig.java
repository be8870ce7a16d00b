package io.kerf.node.layout;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toMap;

import io.kerf.api.adapter.Card;
import io.kerf.api.device.DeviceId;
import io.kerf.api.device.Geometry;
import io.kerf.api.device.Partition;
import io.kerf.api.device.PciAddress;
import io.kerf.api.device.ProfileName;
import io.kerf.api.device.Slot;
import io.kerf.api.layout.GpuLayout;
import io.kerf.node.checkpoint.CheckpointSnapshot;
import io.kerf.node.checkpoint.PreparedDevice;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * A GPU's mode and the places of its partitions.
 *
 * @param unusable the half-made and subdivided ones, which Kerf can destroy but not make
 */
record MigConfig(boolean partitioned, List<Slot> slots, List<Slot> unusable) {
    MigConfig {
        slots = List.copyOf(slots);
        unusable = List.copyOf(unusable);
    }

    /** The GPU as it is when its claims have gone, and with them what was cut or switched for their sake. */
    static MigConfig persistent(PciAddress address, Card gpu, CheckpointSnapshot checkpoints) {
        if (gpu.capabilities().partitionsUniformly()) {
            return ofMode(gpu);
        }
        Map<Boolean, List<Slot>> byUse = checkpoints.fixed(address, gpu.partitions()).stream()
                .collect(Collectors.partitioningBy(
                        partition -> partition.uuid() != null,
                        Collectors.mapping(Partition::slot, Collectors.toList())));
        List<Slot> slots = requireNonNull(byUse.get(true));
        List<Slot> unusable = requireNonNull(byUse.get(false));
        boolean found = checkpoints.devicesOn(address).stream()
                .findFirst()
                .map(PreparedDevice::foundPartitioned)
                .orElse(gpu.partitioned());
        return new MigConfig(found || !slots.isEmpty() || !unusable.isEmpty(), slots, unusable);
    }

    /** Of a GPU with uniform partitions. It is in its mode even if the driver shows too few of them. */
    static MigConfig ofMode(Card gpu) {
        return new MigConfig(gpu.partitioned(), gpu.slotsOfMode(), List.of());
    }

    /** The mode that this is on a GPU with uniform partitions; absent for the whole GPU. */
    @Nullable
    ProfileName profile() {
        return slots.isEmpty() ? null : slots.getFirst().profile();
    }

    GpuLayout shape() {
        return new GpuLayout(
                partitioned, slots.stream().collect(toMap(slot -> slot.profile().toString(), _ -> 1, Integer::sum)));
    }

    boolean has(GpuLayout shape) {
        return unusable.isEmpty() && shape().equals(shape);
    }

    boolean gives(DeviceId device) {
        return device.slot() == null ? !partitioned : slots.contains(device.slot());
    }

    boolean isEmpty() {
        return slots.isEmpty() && unusable.isEmpty();
    }

    /** The slots that the GPU lacks, and could have again without losing anything. */
    List<Slot> restorable(PciAddress address, Card gpu) {
        Geometry geometry = gpu.capabilities().geometry();
        if (gpu.capabilities().partitionsUniformly()) {
            boolean possible = gpu.modeLock() == null && slots.stream().allMatch(geometry::has);
            return possible && !equals(ofMode(gpu)) ? slots : List.of();
        }
        return slots.stream()
                .filter(slot -> gpu.hidesProfiles() || geometry.has(slot))
                .filter(slot -> gpu.partitions().stream()
                        .noneMatch(other -> other.slot().equals(slot)
                                ? other.uuid() != null
                                : geometry.overlap(new DeviceId(address, slot), new DeviceId(address, other.slot()))))
                .toList();
    }
}
