package io.kerf.controller.sharegate;

import io.kerf.api.device.DeviceName;
import io.kerf.api.state.Usage;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;

/** Since when each of a node's gates has been in its slices. After a restart it is empty, which only delays a grant. */
public record ShareGateClock(Map<DeviceName, Since> gates) {
    public static final ShareGateClock EMPTY = new ShareGateClock(Map.of());

    /** By then the scheduler has seen a gate, and the claims that it allocated just before have become visible. */
    public static final Duration SETTLING = Duration.ofSeconds(2);

    /** Where it has had no pod to allocate such a claim for, only the watches have to catch up. */
    static final Duration QUIET_SETTLING = Duration.ofMillis(1500);

    /** How long a gate stays opening or closing while a pod on its node waits for a volume. Then the node must decide. */
    public static final Duration LONGEST_WAIT = Duration.ofMinutes(1);

    public record Since(ShareGate gate, Instant time) {
        boolean hasSettled(SchedulerActivity scheduler, Instant now) {
            return !now.isBefore(time.plus(settling(scheduler)));
        }

        private Duration settling(SchedulerActivity scheduler) {
            return switch (scheduler) {
                case QUIET -> gate.phase() == ShareGate.Phase.OPENING ? QUIET_SETTLING : SETTLING;
                case BUSY -> SETTLING;
                case POD_IN_FLIGHT -> LONGEST_WAIT;
            };
        }
    }

    /** The clock once these gates have been published. A new tenant alone does not restart it. */
    public ShareGateClock after(Map<DeviceName, ShareGate> published, Instant now) {
        Map<DeviceName, Since> next = new HashMap<>();
        published.forEach((device, gate) -> {
            Since before = gates.get(device);
            next.put(
                    device,
                    new Since(gate, before != null && before.gate().phase() == gate.phase() ? before.time() : now));
        });
        return new ShareGateClock(next);
    }

    /** How long until the next decision is due. One follows an open gate too, for shares that waited through a restart. */
    public Optional<Duration> untilNextSettles(Instant now) {
        return gates.values().stream()
                .flatMap(each -> Stream.of(SchedulerActivity.values())
                        .map(each::settling)
                        .map(each.time()::plus))
                .map(time -> Duration.between(now, time))
                .filter(Duration::isPositive)
                .min(Comparator.naturalOrder());
    }

    /** Whether no claim that conflicts with the share can still be on its way from the scheduler. */
    boolean guards(Usage share, SchedulerActivity scheduler, Instant now) {
        Since since = gates.get(share.device());
        if (since == null) {
            return false;
        }
        // An open gate lets its own tenant's shares pass unseen.
        return since.gate().phase() == ShareGate.Phase.OPEN
                ? Objects.equals(since.gate().tenant(), share.tenant())
                : since.hasSettled(scheduler, now);
    }

    /** The devices that a share may still join without waiting, or may have joined unseen. */
    Stream<DeviceName> recentlyOpen(SchedulerActivity scheduler, Instant now) {
        return gates.entrySet().stream()
                .filter(each -> switch (each.getValue().gate().phase()) {
                    case OPENING -> false;
                    case OPEN -> true;
                    case CLOSING -> !each.getValue().hasSettled(scheduler, now);
                })
                .map(Map.Entry::getKey);
    }
}
