package io.kerf.controller.pending;

import java.time.Duration;
import java.time.Instant;

/**
 * What a pod was last told, which decides when it may be told again.
 *
 * @param since when it was first given this reason
 * @param count how often it has been given this reason since
 * @param reasons how often it has been given a new reason
 */
record LastEvent(Explanation explanation, Instant since, Instant last, int count, int reasons) {
    /** The API server forgets an Event after an hour. */
    private static final Duration REFRESH = Duration.ofMinutes(30);

    private static final Duration LONGEST_FOR_A_REASON = Duration.ofMinutes(5);

    static LastEvent first(Explanation explanation, Instant now) {
        return new LastEvent(explanation, now, now, 1, 1);
    }

    LastEvent then(Explanation next, Instant now) {
        return next.reason() == explanation.reason()
                ? new LastEvent(next, since, now, count + 1, reasons)
                : new LastEvent(next, now, now, 1, reasons + 1);
    }

    /** New figures wait two seconds at first, and twice as long each time. So, on a count of their own, do new reasons. */
    Instant due(Explanation next) {
        if (next.equals(explanation)) {
            return last.plus(REFRESH);
        }
        return next.reason() == explanation.reason()
                ? last.plusSeconds(pause(count, REFRESH))
                : since.plusSeconds(pause(reasons, LONGEST_FOR_A_REASON));
    }

    private static long pause(int times, Duration longest) {
        return Math.min(longest.toSeconds(), 1L << Math.min(times, Integer.SIZE));
    }
}
