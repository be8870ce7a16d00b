package io.kerf.node.time;

import java.time.Duration;

/** A moment by which work must end. Setting the machine's clock does not move it. */
public final class Deadline {
    private final Clock clock;
    private final long nanoTime;

    private Deadline(Clock clock, long nanoTime) {
        this.clock = clock;
        this.nanoTime = nanoTime;
    }

    public static Deadline after(Duration duration) {
        return after(duration, Clock.SYSTEM);
    }

    public static Deadline after(Duration duration, Clock clock) {
        return new Deadline(clock, clock.nanoTime() + duration.toNanos());
    }

    public long remainingNanos() {
        return Math.max(0, nanoTime - clock.nanoTime());
    }

    public boolean hasPassed() {
        return remainingNanos() == 0;
    }
}
