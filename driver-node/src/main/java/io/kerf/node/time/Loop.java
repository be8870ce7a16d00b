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

/** Runs a step on its own thread: at once, then once in every period, and sooner when nudged. */
public final class Loop implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Loop.class);
    private static final Duration LAST_STEP = Duration.ofSeconds(2);

    /** Every wait of a step has a deadline, and together they stay well below this. */
    private static final Duration LONGEST_STEP = Duration.ofMinutes(15);

    private static final int PERIODS_OF_REST = 12;
    private static final long FIRST_TICK = System.nanoTime();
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
    private boolean resting;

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

    /**
     * For a step that has found nothing left to do, in a loop that every cause of more work nudges. The next step then
     * waits for a nudge, or for many periods. It holds only if this step ends well.
     */
    public void rest() {
        resting = true;
    }

    private void run() {
        try {
            while (!closed) {
                resting = false;
                runStep();
                int periods = resting && lastFailure.isEmpty() ? PERIODS_OF_REST : 1;
                if (nudges.tryAcquire(period.toNanos() * periods - sinceTick(), NANOSECONDS)) {
                    nudges.drainPermits();
                }
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    /**
     * Loops of one period wake together, whenever each was last nudged. Most of a short step's cost is in the processor's
     * cold caches, which the first then fills for the rest.
     */
    private long sinceTick() {
        return (System.nanoTime() - FIRST_TICK) % period.toNanos();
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
