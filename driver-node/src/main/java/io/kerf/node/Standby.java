package io.kerf.node;

import io.kerf.node.time.Clock;
import io.kerf.node.time.Deadline;
import java.time.Duration;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The time in which an instance waits for an earlier one to end. Used by one thread. */
final class Standby {
    private static final Logger LOG = LoggerFactory.getLogger(Standby.class);
    /** An upgrade takes seconds, and a pod has half a minute to stop. */
    static final Duration USUAL = Duration.ofMinutes(1);

    private final Clock clock;
    private final Consumer<String> onOverdue;
    private @Nullable Deadline due;
    private boolean told;

    Standby(Clock clock, Consumer<String> onOverdue) {
        this.clock = clock;
        this.onOverdue = onOverdue;
    }

    /** True once a minute. */
    boolean isOverdue() {
        boolean passed = due != null && due.hasPassed();
        if (due == null || passed) {
            due = Deadline.after(USUAL, clock);
        }
        return passed;
    }

    void warn() {
        if (!told) {
            told = true;
            onOverdue.accept("an earlier kerf-node still runs and has the node's state after a minute; this one serves"
                    + " only through it. Delete the earlier pod");
        }
    }

    void end() {
        if (due != null) {
            LOG.info("took over from the earlier instance");
        }
    }
}
