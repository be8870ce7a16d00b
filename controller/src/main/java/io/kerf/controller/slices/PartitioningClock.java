package io.kerf.controller.slices;

import static io.kerf.controller.slices.NominationClock.LONGEST_BINDING;
import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.api.model.resource.v1.ResourceSlice;
import io.kerf.api.device.DeviceId;
import io.kerf.api.device.DeviceName;
import io.kerf.api.device.PciAddress;
import io.kerf.api.device.ProfileName;
import io.kerf.api.state.GpuState;
import io.kerf.controller.gpuclass.Catalog;
import io.kerf.controller.sharegate.ShareGateClock;
import io.kerf.controller.snapshot.Gpu;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Changes a node's {@link Partitioning} without an overlap, though the scheduler may have allocations that nobody else
 * knows yet. A GPU can gain counters at once, since the scheduler then counts those too. Before any other change it is
 * withdrawn until they have appeared.
 *
 * @param published absent until this leader has published the node
 * @param withdrawnAt since when the slices have lacked each GPU that is withdrawn
 */
record PartitioningClock(@Nullable Partitioning published, Map<PciAddress, Instant> withdrawnAt) {
    static final PartitioningClock EMPTY = new PartitioningClock(null, Map.of());

    /** {@code occupancy} must know which GPUs have just been freed. */
    Partitioning next(
            List<Gpu> gpus,
            Occupancy occupancy,
            Catalog catalog,
            Scheduling scheduling,
            List<ResourceSlice> slices,
            Instant now) {
        Partitioning stored = Partitioning.of(slices);
        // A kubelet deletes the slices when it restarts.
        boolean forgotten = published == null && slices.isEmpty();
        // A write that failed may have left the slices ahead of what is remembered.
        Partitioning before = requireNonNullElse(published, stored);
        Predicate<PciAddress> hadCounters =
                gpu -> before.counted().contains(gpu) || stored.counted().contains(gpu);
        boolean dynamic = scheduling.partitionable()
                || (scheduling.podInFlight() && gpus.stream().map(Gpu::address).anyMatch(hadCounters));
        Set<PciAddress> counted = dynamic ? Partitioning.dynamic(gpus, catalog).counted() : Set.of();

        Map<PciAddress, List<DeviceId>> cut = new HashMap<>();
        Set<PciAddress> withdrawn = new HashSet<>();
        for (Gpu gpu : gpus) {
            PciAddress address = gpu.address();
            List<DeviceId> devices = before.cut().get(address);
            if (counted.contains(address)) {
                continue;
            }
            if (hadCounters.test(address)) {
                withdrawn.add(address);
            } else if (before.withdrawn().contains(address)) {
                if (hasSettled(address, scheduling, now)) {
                    cut.put(address, filled(gpu, occupancy, catalog));
                } else {
                    withdrawn.add(address);
                }
            } else if (devices != null) {
                if (scheduling.podInFlight() || !occupancy.isIdle(address)) {
                    cut.put(address, devices);
                } else {
                    withdrawn.add(address);
                }
            } else if ((forgotten && scheduling.podInFlight())
                    || !allocatedPlacements(gpu, occupancy, catalog).isEmpty()) {
                withdrawn.add(address);
            }
        }
        cut.values().removeIf(List::isEmpty);
        return new Partitioning(counted, cut, withdrawn);
    }

    /** The clock once the partitioning has been published. */
    PartitioningClock after(Partitioning partitioning, Instant now) {
        return new PartitioningClock(
                partitioning,
                partitioning.withdrawn().stream()
                        .collect(Collectors.toMap(gpu -> gpu, gpu -> withdrawnAt.getOrDefault(gpu, now))));
    }

    /** How long until time alone may change the partitioning, if it will. */
    Optional<Duration> untilNextSettles(Instant now) {
        return withdrawnAt.values().stream()
                .flatMap(time -> Stream.of(time.plus(ShareGateClock.SETTLING), time.plus(LONGEST_BINDING)))
                .map(time -> Duration.between(now, time))
                .filter(Duration::isPositive)
                .min(Comparator.naturalOrder());
    }

    private boolean hasSettled(PciAddress gpu, Scheduling scheduling, Instant now) {
        Instant since = withdrawnAt.get(gpu);
        return since != null
                && !now.isBefore(since.plus(scheduling.podInFlight() ? LONGEST_BINDING : ShareGateClock.SETTLING));
    }

    private static List<DeviceId> allocatedPlacements(Gpu gpu, Occupancy occupancy, Catalog catalog) {
        return occupancy.exclusive().stream()
                .filter(device -> device.slot() != null && device.card().equals(gpu.address()))
                .filter(device -> catalog.placements(gpu).contains(device))
                .toList();
    }

    /** The GPU's allocated MIG devices, and as many more of their profiles as fit: its next pods are likely to be alike. */
    private static List<DeviceId> filled(Gpu gpu, Occupancy occupancy, Catalog catalog) {
        GpuState state = gpu.withoutClaims();
        List<DeviceId> placements = catalog.placements(gpu);
        List<DeviceId> allocated = allocatedPlacements(gpu, occupancy, catalog);
        Set<Optional<ProfileName>> profiles =
                allocated.stream().map(SliceDevice::profileOf).collect(Collectors.toSet());
        Stream<DeviceId> alike = placements.stream()
                .filter(device -> profiles.contains(SliceDevice.profileOf(device)))
                .filter(device ->
                        state.conflictWithHardware(DeviceName.exclusive(device)).isEmpty())
                .sorted(Comparator.comparingLong(gpu::memoryMiB).reversed());
        return state.withoutOverlaps(Stream.concat(allocated.stream(), alike).toList());
    }
}
