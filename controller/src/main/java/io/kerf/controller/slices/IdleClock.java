package io.kerf.controller.slices;

import static java.util.stream.Collectors.toSet;

import io.kerf.api.device.PciAddress;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * Which of a node's GPUs have only just been freed. While pods queue, such a GPU is taken again at once, and to move
 * it in the {@link GpuOrder} would cost a write for each pod and gain nothing.
 *
 * @param idleFrom when each of them will count as idle
 */
record IdleClock(Set<PciAddress> busy, Map<PciAddress, Instant> idleFrom) {
    static final IdleClock EMPTY = new IdleClock(Set.of(), Map.of());

    /** A Job's controller waits a second before it replaces a pod, and then the scheduler has to place it. */
    static final Duration GRACE = Duration.ofSeconds(2);

    IdleClock after(Occupancy occupancy, Instant now) {
        Set<PciAddress> taken =
                occupancy.all().map(device -> device.hardware().card()).collect(toSet());
        Map<PciAddress, Instant> next = new HashMap<>(idleFrom);
        busy.forEach(gpu -> next.put(gpu, now.plus(GRACE)));
        next.keySet().removeAll(taken);
        next.values().removeIf(time -> !time.isAfter(now));
        return new IdleClock(taken, next);
    }

    Set<PciAddress> justFreed() {
        return idleFrom.keySet();
    }

    /** How long until time alone may change the GPU order, if it will. */
    Optional<Duration> untilNextIdle(Instant now) {
        return idleFrom.values().stream().min(Comparator.naturalOrder()).map(time -> Duration.between(now, time));
    }
}
