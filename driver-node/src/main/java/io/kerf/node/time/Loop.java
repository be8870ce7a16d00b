package io.kerf.node.time;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.time.Duration;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs a step on its own thread: at once, then after every period, and sooner when nudged. */
public final class Loop implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Loop.class);
    private static final Duration LAST_STEP = Duration.ofSeconds(2);

    /** Every wait of a step has a deadline, and together they stay well below this. */
    private static final Duration LONGEST_STEP = Duration.ofMinutes(15);

    /** A loop is watched by being started, so that none can be forgotten. */
    private static final Set<Loop> RUNNING = ConcurrentHashMap.newKeySet();

    public interface Step {
        void run() throws Exception;
    }

    private final String purpose;
    private final Duration period;
    private final Duration longestStep;
    private final Step step;
    private final Semaphore nudges = new Semaphore(0);
    private final Thread thread;
    private volatile boolean closed;
    private String lastFailure = "";

    /** By when a step has to end, other than by an Error. */
    private volatile @Nullable Deadline due;

    /** The purpose completes the sentence "cannot ...". */
    public Loop(String purpose, Duration period, Step step) {
        this(purpose, period, LONGEST_STEP, step);
    }

    Loop(String purpose, Duration period, Duration longestStep, Step step) {
        this.purpose = purpose;
        this.period = period;
        this.longestStep = longestStep;
        this.step = step;
        this.thread = Thread.ofPlatform().daemon().name(purpose).unstarted(this::run);
    }

    /** Names a loop of the process that is stuck in a step, or whose steps keep ending in an Error. */
    public static Optional<String> whyStalled() {
        return RUNNING.stream()
                .filter(Loop::isStalled)
                .map(loop -> "cannot %s: no attempt has finished in %d minutes"
                        .formatted(loop.purpose, loop.longestStep.toMinutes()))
                .findAny();
    }

    private boolean isStalled() {
        Deadline deadline = due;
        return deadline != null && deadline.hasPassed();
    }

    public void start() {
        RUNNING.add(this);
        thread.start();
    }

    /** Has a step begin after this call. Nudges that come during one step cause only one more. */
    public void nudge() {
        nudges.release();
    }

    private void run() {
        try {
            while (!closed) {
                runStep();
                if (nudges.tryAcquire(period.toNanos(), NANOSECONDS)) {
                    nudges.drainPermits();
                }
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private void runStep() {
        if (due == null) {
            due = Deadline.after(longestStep);
        }
        try {
            step.run();
            lastFailure = "";
        } catch (Exception e) {
            if (!closed && !lastFailure.equals(e.toString())) {
                LOG.warn("cannot {}, and will keep trying: {}", purpose, e.toString());
                LOG.debug("cannot {}", purpose, e);
            }
            lastFailure = e.toString();
        } catch (Error e) {
            if (!lastFailure.equals(e.toString())) {
                LOG.error("cannot {}, and will keep trying", purpose, e);
            }
            lastFailure = e.toString();
            // Some, such as a class that failed to load, only a restart cures.
            return;
        }
        due = null;
    }

    /** No step begins after this. A step may call it. */
    public void stop() {
        closed = true;
        RUNNING.remove(this);
        nudge();
    }

    /** Lets a running step end rather than interrupt it, which would close the files it is writing. */
    @Override
    public void close() {
        stop();
        try {
            thread.join(LAST_STEP.toMillis());
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}
