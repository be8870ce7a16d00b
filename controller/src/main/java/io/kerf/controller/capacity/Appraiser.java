package io.kerf.controller.capacity;

import io.kerf.api.device.DeviceId;
import io.kerf.api.device.DeviceName;
import io.kerf.api.device.Geometry;
import io.kerf.api.device.Profile;
import io.kerf.api.device.Slot;
import io.kerf.api.device.Strategy;
import io.kerf.api.plugin.PluginNames;
import io.kerf.controller.scheduler.Features;
import io.kerf.controller.snapshot.Gpu;
import io.kerf.controller.snapshot.UnavailableReason;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Says how each device of one GPU stands. */
final class Appraiser {
    private final Gpu gpu;
    private final @Nullable UnavailableReason outage;
    private final Geometry geometry;
    private final List<String> allUnits;
    private final Map<DeviceId, Long> knownUnits = new HashMap<>();
    private final Set<DeviceId> potential;
    private final Set<DeviceId> available;
    private final List<Taken> taken;

    /** The units of pods that got their device from the device plugin, before a change of mode. They have no claim. */
    private final long heldByPods;

    Appraiser(Gpu gpu, @Nullable UnavailableReason outage, List<Taken> takenOnNode, Features features) {
        this.gpu = gpu;
        this.outage = outage;
        geometry = gpu.capabilities().geometry();
        allUnits = List.copyOf(geometry.units(null));
        potential = new HashSet<>(gpu.potentialDevices(features));
        available = new HashSet<>(gpu.availableDevices(features));
        taken = takenOnNode.stream()
                .filter(each -> each.device().hardware().card().equals(gpu.address()))
                .toList();
        heldByPods = gpu.holders().stream()
                .filter(holder -> PluginNames.isPod(holder.claimUID()))
                .mapToLong(holder -> units(holder.device().hardware()))
                .reduce(0, (first, second) -> first | second);
    }

    DeviceAvailability item(DeviceName name) {
        DeviceId device = name.hardware();
        long units = units(device);
        int clients = name.strategy() == Strategy.MPS
                ? Math.max(1, gpu.capabilities().mpsClientsOf(device.slot()))
                : Amounts.WHOLE;
        var full = new Amounts(Amounts.WHOLE, gpu.memoryMiB(device), clients);
        Amounts left = full;
        boolean claimed = false;
        long others = heldByPods;
        for (Taken each : taken) {
            if (each.device().equals(name)) {
                claimed = true;
                left = left.minus(each.amounts());
            } else {
                others |= units(each.device().hardware());
            }
        }
        boolean spent = (units & others) != 0 || left.percent() <= 0 || left.clients() <= 0;
        return new DeviceAvailability(
                gpu, name, units, part(device.slot()), hindrance(device), full, spent ? Amounts.NONE : left, claimed);
    }

    // A unit is published as a counter, of which a GPU can have only 32.
    private long units(DeviceId device) {
        return knownUnits.computeIfAbsent(
                device,
                _ -> geometry.units(device.slot()).stream()
                        .mapToLong(unit -> 1L << allUnits.indexOf(unit))
                        .sum());
    }

    private double part(@Nullable Slot slot) {
        return Optional.ofNullable(slot)
                .flatMap(each -> gpu.profile(each.profile()))
                .map(Profile::size)
                .map(size -> (double) size / geometry.slices())
                .orElse(1.0);
    }

    private @Nullable UnavailableReason hindrance(DeviceId device) {
        if (!potential.contains(device)) {
            return UnavailableReason.GATE;
        }
        if (outage != null || available.contains(device) || (units(device) & heldByPods) != 0) {
            return outage;
        }
        boolean sick = !gpu.ready()
                || gpu.state().sickPartitions().stream()
                        .anyMatch(each -> geometry.overlap(device, new DeviceId(gpu.address(), each.slot())));
        if (sick) {
            return UnavailableReason.UNHEALTHY;
        }
        return gpu.state().fixedPartitions().isEmpty() ? UnavailableReason.MODE : UnavailableReason.FIXED;
    }
}
