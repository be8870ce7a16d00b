package io.kerf.adapter.nvidia.mps;

import java.io.InterruptedIOException;
import java.time.Duration;

/** Paces a wait for something that gives no sign when it happens. */
final class PollTimer {
    private static final Duration PAUSE = Duration.ofMillis(20);

    private final long endNanos;

    PollTimer(Duration limit) {
        endNanos = System.nanoTime() + limit.toNanos();
    }

    /** Pauses before the next look. False once the time is up. */
    boolean lasts() throws InterruptedIOException {
        try {
            Thread.sleep(PAUSE);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException("interrupted while waiting for MPS");
        }
        return endNanos - System.nanoTime() > 0;
    }
}
