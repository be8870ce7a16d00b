package io.kerf.controller.gpuclass;

import static java.util.stream.Collectors.toSet;

import io.kerf.api.device.DeviceId;
import io.kerf.api.device.DeviceName;
import io.kerf.controller.scheduler.Features;
import io.kerf.controller.scheduler.SchedulerQuirk;
import io.kerf.controller.snapshot.Gpu;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * All that the ResourceSlices need of the classes: which devices they can select, and by which tokens.
 *
 * @param migOffers those of MIG devices that are not shared. A vendor's name only repeats one of them
 * @param anyMig whether a hand-written class may select a MIG device. Kerf cannot tell which, so it counts for all
 */
record SelectableDevices(
        Features features,
        Set<Selection> selections,
        Set<GpuResource> migOffers,
        boolean anyMig,
        Set<GpuResource> sharedOffers) {

    static SelectableDevices of(Collection<GpuResource> offers, HandWrittenClasses handWritten, Features features) {
        return new SelectableDevices(
                features,
                offers.stream()
                        .map(GpuResource::selection)
                        .filter(Selection::needsToken)
                        .collect(toSet()),
                offers.stream()
                        .filter(offer -> offer.share() == null
                                && offer.alias() == null
                                && offer.shape().mayBePartition())
                        .collect(toSet()),
                handWritten.maySelectMig(),
                offers.stream().filter(offer -> offer.share() != null).collect(toSet()));
    }

    List<String> tokens(Gpu gpu) {
        return selections.stream()
                .filter(selection -> selection.covers(gpu))
                .map(Selection::token)
                .sorted()
                .toList();
    }

    List<DeviceId> placements(Gpu gpu) {
        return selectablePlacements(gpu).toList();
    }

    private Stream<DeviceId> selectablePlacements(Gpu gpu) {
        if (!features.cutsOnDemand()) {
            return Stream.empty();
        }
        List<Shape> shapes = migShapes(gpu);
        return gpu.potentialDevices(features).stream()
                .filter(device -> device.slot() != null && !gpu.isFixed(device))
                .filter(device -> anyMig || shapes.stream().anyMatch(shape -> shape.matches(gpu, device)));
    }

    List<DeviceName> shares(Gpu gpu) {
        Map<String, DeviceName> byName = new TreeMap<>();
        sharedOffers.stream()
                .filter(offer -> offer.selection().covers(gpu))
                .flatMap(offer ->
                        offer.on(gpu, features).stream().map(hardware -> new DeviceName(hardware, offer.strategy())))
                .forEach(device -> byName.put(device.toString(), device));
        return List.copyOf(byName.values());
    }

    boolean canBeCut(Gpu gpu) {
        return selectablePlacements(gpu).findAny().isPresent()
                || sharedOffers.stream()
                        .filter(offer ->
                                offer.shape().isPartition() && offer.selection().covers(gpu))
                        .flatMap(offer -> offer.on(gpu, features).stream())
                        .anyMatch(device -> !gpu.isFixed(device));
    }

    boolean usesCounters(Gpu gpu) {
        return canBeCut(gpu)
                || (features.countersGuardShares()
                        && sharedOffers.stream()
                                .anyMatch(offer -> offer.selection().covers(gpu)
                                        && !offer.on(gpu, features).isEmpty()));
    }

    boolean countersCostTheFleet() {
        return features.has(SchedulerQuirk.READS_EVERY_POOL_WITH_COUNTERS)
                || (features.has(SchedulerQuirk.COUNTERS_READ_EVERY_SHARE) && !sharedOffers.isEmpty());
    }

    boolean offersSmallestProfile(Gpu gpu) {
        return migShapes(gpu).stream().anyMatch(Shape.AtLeast.class::isInstance);
    }

    private List<Shape> migShapes(Gpu gpu) {
        return migOffers.stream()
                .filter(offer -> offer.suits(gpu) && offer.selection().covers(gpu))
                .map(GpuResource::shape)
                .distinct()
                .toList();
    }
}
