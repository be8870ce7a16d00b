package io.kerf.controller.capacity;

import io.fabric8.kubernetes.api.model.resource.v1.DeviceToleration;
import io.kerf.api.device.DeviceId;
import io.kerf.api.device.DeviceName;
import io.kerf.api.device.Geometry;
import io.kerf.api.state.GpuState;
import io.kerf.controller.gpuclass.Catalog;
import io.kerf.controller.snapshot.Gpu;
import io.kerf.controller.snapshot.HeldDevices;
import io.kerf.controller.snapshot.UnavailableReason;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Every device that a GPU could give.
 *
 * @param devices the narrowest first
 * @param gaps the space that no claim or GPUHold has, as the largest exclusive devices that fill it, the largest first
 */
public record GpuAvailability(Gpu gpu, List<DeviceAvailability> devices, List<DeviceAvailability> gaps) {

    static GpuAvailability of(
            Gpu gpu, GpuState state, List<HeldDevices> holds, @Nullable UnavailableReason outage, Catalog catalog) {
        Set<DeviceId> potential = new HashSet<>(gpu.potentialDevices(catalog.features()));
        Geometry geometry = gpu.capabilities().geometry();
        List<DeviceId> ofOtherModes = gpu.devicesOfOtherModes();
        List<DeviceAvailability> devices = Stream.of(
                        gpu.potentialDevices(catalog.features().withAllGates()).stream()
                                .map(DeviceName::exclusive),
                        catalog.shares(gpu).stream(),
                        ofOtherModes.stream().flatMap(device -> names(gpu, device, catalog)))
                .flatMap(names -> names)
                .sorted(Comparator.comparingInt((DeviceName name) ->
                                geometry.units(name.hardware().slot()).size())
                        .thenComparing(name -> name.hardware().slot() == null))
                .map(name -> DeviceAvailability.of(
                        gpu,
                        state,
                        name,
                        potential.contains(name.hardware())
                                ? whyUnavailable(gpu, state, name, outage)
                                : ofOtherModes.contains(name.hardware())
                                        ? UnavailableReason.OTHER_MODE
                                        : UnavailableReason.GATE,
                        holds.stream().anyMatch(hold -> hold.overlaps(state, name.hardware()))))
                .toList();
        return new GpuAvailability(gpu, devices, gaps(devices));
    }

    private static Stream<DeviceName> names(Gpu gpu, DeviceId device, Catalog catalog) {
        return Stream.concat(
                Stream.of(DeviceName.exclusive(device)),
                gpu.capabilities().strategies().stream()
                        .filter(_ -> catalog.features().shares())
                        .map(strategy -> new DeviceName(device, strategy)));
    }

    private static @Nullable UnavailableReason whyUnavailable(
            Gpu gpu, GpuState state, DeviceName name, @Nullable UnavailableReason outage) {
        if (outage != null) {
            return outage;
        }
        return gpu.ready()
                ? state.conflictWithHardware(name).map(UnavailableReason::of).orElse(null)
                : UnavailableReason.UNHEALTHY;
    }

    /** As it stands for a request with these tolerations. */
    public GpuAvailability tolerating(List<DeviceToleration> tolerations) {
        if (tolerations.isEmpty() || gpu.taintRules().rules().isEmpty()) {
            return this;
        }
        List<DeviceAvailability> tolerated =
                devices.stream().map(device -> device.tolerating(tolerations)).toList();
        return new GpuAvailability(gpu, tolerated, gaps(tolerated));
    }

    /** How much of the GPU's memory is free, up to 1. */
    public double freePart() {
        return gaps.stream().mapToDouble(DeviceAvailability::part).sum();
    }

    public long freeMiB() {
        return gaps.stream().mapToLong(gap -> gap.full().memoryMiB()).sum();
    }

    /** The free memory that no claim can have in one device with the rest. */
    public long fragmentedMiB() {
        return gaps.stream().skip(1).mapToLong(gap -> gap.full().memoryMiB()).sum();
    }

    private static List<DeviceAvailability> gaps(List<DeviceAvailability> devices) {
        List<DeviceAvailability> gaps = new ArrayList<>();
        devices.stream()
                .filter(device -> device.name().strategy() == null
                        && Scenario.NOW.room(device, null).percent() > 0)
                .sorted(Comparator.comparingLong(device -> -device.full().memoryMiB()))
                .forEachOrdered(device -> {
                    if (gaps.stream().noneMatch(device::overlaps)) {
                        gaps.add(device);
                    }
                });
        return List.copyOf(gaps);
    }
}
