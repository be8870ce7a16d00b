package io.kerf.controller.slices;

import io.kerf.controller.sharegate.UnboundPods;
import io.kerf.controller.snapshot.NodeSnapshot;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * Whether the scheduler may have allocated devices on a node that no claim shows yet. It writes an allocation only when the
 * pod's volumes are ready, and until then names the node in the pod's {@code nominatedNodeName}.
 *
 * @param inFlightUntil by the pod's UID
 */
record NominationClock(Map<String, Instant> inFlightUntil) {
    static final NominationClock EMPTY = new NominationClock(Map.of());

    /** For how long the scheduler waits for volumes. A pod that is nominated for longer, as a preemptor, has no devices. */
    static final Duration LONGEST_BINDING = Duration.ofMinutes(10);

    /** {@code nominated} are the UIDs of the unbound pods for which the scheduler has chosen the node. */
    NominationClock after(NodeSnapshot node, Set<String> nominated, Instant now) {
        Map<String, Instant> next = new HashMap<>();
        Instant soon = now.plus(UnboundPods.UNTIL_CLAIM_SEEN);
        inFlightUntil.forEach((pod, until) -> {
            if (until.isAfter(now)) {
                next.put(pod, until.isBefore(soon) ? until : soon);
            }
        });
        nominated.forEach(pod -> next.put(pod, inFlightUntil.getOrDefault(pod, now.plus(LONGEST_BINDING))));
        node.claims().forEach(claim -> claim.object().consumers().forEach(pod -> next.remove(pod.getUid())));
        return new NominationClock(next);
    }

    /** How long until the next pod ceases to count; empty if none is in flight. */
    Optional<Duration> untilNextEnds(Instant now) {
        return inFlightUntil.values().stream()
                .filter(now::isBefore)
                .min(Comparator.naturalOrder())
                .map(until -> Duration.between(now, until));
    }
}
