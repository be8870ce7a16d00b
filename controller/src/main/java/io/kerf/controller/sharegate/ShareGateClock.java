package io.kerf.controller.sharegate;

import io.kerf.api.device.DeviceName;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;

/** Since when each of a node's fences has been in its slices. */
public record ShareGateClock(Map<DeviceName, Since> fences) {
    public static final ShareGateClock EMPTY = new ShareGateClock(Map.of());

    /** The scheduler looks at a binding condition every five seconds, so this much waiting costs a pod nothing. */
    public static final Duration SETTLING = Duration.ofSeconds(2);

    public record Since(ShareGate fence, Instant time) {}

    public ShareAdmitter.Memory memory(Instant now) {
        return new ShareAdmitter.Memory(
                fences.entrySet().stream()
                        .collect(Collectors.toMap(
                                Map.Entry::getKey, each -> each.getValue().fence())),
                fences.entrySet().stream()
                        .filter(each -> !now.isBefore(each.getValue().time().plus(SETTLING)))
                        .map(Map.Entry::getKey)
                        .collect(Collectors.toSet()));
    }

    /** The clock once these fences have been published. */
    public ShareGateClock after(Map<DeviceName, ShareGate> published, Instant now) {
        Map<DeviceName, Since> next = new HashMap<>();
        published.forEach((device, fence) -> {
            Since before = fences.get(device);
            next.put(device, before != null && before.fence() == fence ? before : new Since(fence, now));
        });
        return new ShareGateClock(next);
    }

    /** How long until time alone changes a ruling, if it will. */
    public Optional<Duration> untilNextSettles(Instant now) {
        return fences.values().stream()
                .filter(each -> each.fence() != ShareGate.OPEN)
                .map(each -> Duration.between(now, each.time().plus(SETTLING)))
                .filter(Duration::isPositive)
                .min(Comparator.naturalOrder());
    }
}
