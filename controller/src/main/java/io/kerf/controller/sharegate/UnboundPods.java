package io.kerf.controller.sharegate;

import java.time.Duration;
import java.time.Instant;
import java.util.HashSet;
import java.util.Set;

/** The pods of the cluster for which the scheduler may be allocating devices, by UID. */
public final class UnboundPods {
    /** The watch on pods may bring a binding before that on claims brings the allocation. */
    public static final Duration UNTIL_CLAIM_SEEN = Duration.ofSeconds(1);

    private final Set<String> pods = new HashSet<>();
    private Instant lastLeft = Instant.MIN;

    public synchronized void add(String pod) {
        pods.add(pod);
    }

    public synchronized void remove(String pod, Instant now) {
        if (pods.remove(pod)) {
            lastLeft = now;
        }
    }

    /** Whether every allocation is known, but for those of these pods. A watch that lacks one of them lags. */
    public synchronized boolean areExactly(Set<String> expected, Instant now) {
        return pods.equals(expected) && !now.isBefore(lastLeft.plus(UNTIL_CLAIM_SEEN));
    }
}
