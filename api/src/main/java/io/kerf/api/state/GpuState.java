package io.kerf.api.state;

import io.kerf.api.device.Capabilities;
import io.kerf.api.device.DeviceId;
import io.kerf.api.device.DeviceName;
import io.kerf.api.device.Partition;
import io.kerf.api.device.PciAddress;
import io.kerf.api.device.Slot;
import io.kerf.api.device.Strategy;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One GPU and what is on it. The node builds it from the hardware and its checkpoints, and the controller from the
 * PhysicalGPU and the allocated claims. Both ask it what fits, so they cannot disagree on the rule.
 *
 * @param partitioned whether the GPU is in the mode in which only its partitions can compute
 * @param modeLock why that mode cannot be changed, if it cannot
 * @param fixedPartitions those that were not made for a claim, and stay when no claim holds them
 */
public record GpuState(
        PciAddress address,
        Capabilities capabilities,
        boolean partitioned,
        @Nullable String modeLock,
        List<Partition> fixedPartitions,
        List<Slot> unhealthyPartitions,
        List<Usage> usages) {

    private static final Owner FURTHER_CLAIM = new Owner.Claim("", "", "");

    public GpuState {
        fixedPartitions = List.copyOf(fixedPartitions);
        unhealthyPartitions = List.copyOf(unhealthyPartitions);
        usages = List.copyOf(usages);
    }

    /** With those of the usages that are on this GPU, in place of the ones it has. */
    public GpuState withUsages(List<Usage> others) {
        List<Usage> own = others.stream()
                .filter(usage -> usage.hardware().card().equals(address))
                .toList();
        return new GpuState(address, capabilities, partitioned, modeLock, fixedPartitions, unhealthyPartitions, own);
    }

    public GpuState with(Usage usage) {
        return withUsages(Stream.concat(usages.stream(), Stream.of(usage)).toList());
    }

    public GpuState without(Owner owner) {
        return withUsages(
                usages.stream().filter(usage -> !usage.owner().equals(owner)).toList());
    }

    public boolean fits(Usage wanted) {
        return conflict(wanted).isEmpty();
    }

    public Optional<Conflict> conflict(Usage wanted) {
        return conflictWithHardware(wanted.device()).or(() -> conflictWithUsages(wanted));
    }

    /** What would be in the way even if the GPU were idle. */
    public Optional<Conflict> conflictWithHardware(DeviceName device) {
        DeviceId hardware = device.hardware();
        Slot slot = hardware.slot();
        if (slot != null && !hidesProfiles() && !capabilities.geometry().has(slot)) {
            return Optional.of(new Conflict.NoSuchPlacement(capabilities));
        }
        Strategy strategy = device.strategy();
        if (strategy != null && !capabilities.strategies().contains(strategy)) {
            return Optional.of(new Conflict.UnsupportedStrategy(strategy, capabilities));
        }
        if (capabilities.partitionsUniformly() && !exists(hardware)) {
            return Optional.of(new Conflict.NotInMode(partitioned, fixedPartitions));
        }
        for (Slot unhealthy : unhealthyPartitions) {
            if (overlap(hardware, new DeviceId(address, unhealthy))) {
                return Optional.of(new Conflict.UnhealthyPartition(unhealthy));
            }
        }
        if (isFixed(hardware)) {
            return Optional.empty();
        }
        for (Partition fixed : fixedPartitions) {
            if (overlap(hardware, new DeviceId(address, fixed.slot()))) {
                return Optional.of(new Conflict.FixedPartition(fixed));
            }
        }
        return modeLock == null || partitioned == (slot != null)
                ? Optional.empty()
                : Optional.of(new Conflict.ModeLocked(partitioned, modeLock));
    }

    /** What other usages put in the way. An overlap is named before a tenant, and a tenant before a lack of room. */
    public Optional<Conflict> conflictWithUsages(Usage wanted) {
        DeviceName device = wanted.device();
        for (Usage other : usages) {
            // Claims and a device plugin's replicas do not count each other, so they share nothing.
            boolean sameMode = other.owner() instanceof Owner.Claim == wanted.owner() instanceof Owner.Claim;
            if (excludes(device, other.device()) || (!sameMode && device.equals(other.device()))) {
                return Optional.of(new Conflict.Overlap(wanted, other));
            }
        }
        if (device.strategy() == null) {
            return Optional.empty();
        }
        Optional<Conflict> tenant = conflictOfTenants(wanted, usages);
        if (tenant.isPresent()) {
            return tenant;
        }
        // The memory and the clients of a partition are not known until the driver lists its profile.
        Capacity part = (device.hardware().slot() != null && hidesProfiles())
                ? new Capacity(wanted.capacity().percent(), 0, 0)
                : wanted.capacity();
        Capacity left = left(device);
        return left.holds(part) > 0 ? Optional.empty() : Optional.of(new Conflict.NoRoom(part, left, capacity(device)));
    }

    /** The part of the rule that needs to know nothing of the hardware. */
    public static Optional<Conflict> conflictOfTenants(Usage wanted, List<Usage> usages) {
        return usages.stream()
                .filter(other -> other.device().equals(wanted.device()))
                .filter(other -> wanted.tenant() != null
                        && other.tenant() != null
                        && !other.tenant().equals(wanted.tenant()))
                .findFirst()
                .map(Conflict.OtherTenant::new);
    }

    /** All that the device has. */
    public Capacity capacity(DeviceName device) {
        Slot slot = device.hardware().slot();
        long clients = device.strategy() == Strategy.MPS ? capabilities.mpsClientsOf(slot) : 0;
        return new Capacity(Capacity.WHOLE_PERCENT, capabilities.memoryMiBOf(slot), clients);
    }

    /** What the usages of this very device have left of it. */
    public Capacity left(DeviceName device) {
        Capacity left = capacity(device);
        for (Usage usage : usages) {
            left = usage.device().equals(device) ? left.minus(usage.capacity()) : left;
        }
        return left;
    }

    /** What a further claim of the tenant's could have of the device. With no tenant, what some tenant's could. */
    public Capacity room(DeviceName device, @Nullable Tenant tenant) {
        return conflictWithUsages(new Usage(FURTHER_CLAIM, device, Capacity.NONE, tenant))
                        .isEmpty()
                ? left(device)
                : Capacity.NONE;
    }

    /** Whether the device is one of the fixed partitions, and usable. */
    public boolean isFixed(DeviceId device) {
        return fixedPartitions.stream().anyMatch(fixed -> fixed.serves(device));
    }

    /** Whether the device can be given out with no change to the GPU. */
    public boolean exists(DeviceId device) {
        return device.slot() == null ? !partitioned : isFixed(device);
    }

    /** Whether usages of the two devices exclude each other, however small their shares. */
    public boolean excludes(DeviceName first, DeviceName second) {
        return (first.strategy() == null || !first.equals(second)) && overlap(first.hardware(), second.hardware());
    }

    /** Whether two devices, of which at least one is on this GPU, take some of the same hardware. */
    public boolean overlap(DeviceId first, DeviceId second) {
        return (hidesProfiles() && first.slot() != null && second.slot() != null)
                ? first.equals(second)
                : capabilities.geometry().overlap(first, second);
    }

    /** How many of the devices can be held at once. Placements nest, so taking the narrowest first takes the most. */
    public int mostAtOnce(List<DeviceId> devices) {
        return withoutOverlaps(devices.stream()
                        .sorted(Comparator.comparingInt(device ->
                                capabilities.geometry().units(device.slot()).size()))
                        .toList())
                .size();
    }

    /** Leaves out each device that overlaps an earlier one that was kept. */
    public List<DeviceId> withoutOverlaps(List<DeviceId> devices) {
        List<DeviceId> kept = new ArrayList<>();
        for (DeviceId device : devices) {
            if (kept.stream().noneMatch(other -> overlap(device, other))) {
                kept.add(device);
            }
        }
        return kept;
    }

    /** Older drivers list profiles only in the partitioned mode, so a partition must be judged again after the switch. */
    public boolean hidesProfiles() {
        return capabilities.hidesProfiles(partitioned);
    }
}
