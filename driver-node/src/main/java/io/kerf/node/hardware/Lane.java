package io.kerf.node.hardware;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.kerf.api.adapter.AdapterException;
import io.kerf.api.adapter.AdapterException.Reason;
import io.kerf.node.time.Deadline;
import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * Makes one GPU's adapter calls, one at a time. Native code cannot be interrupted, so a call that misses its deadline
 * is left running, and the lane stays closed until it returns.
 */
final class Lane {
    private final String subject;
    private final ExecutorService threads;
    private final Duration callTimeout;
    private volatile @Nullable String running;

    Lane(String subject, ExecutorService threads, Duration callTimeout) {
        this.subject = subject;
        this.threads = threads;
        this.callTimeout = callTimeout;
    }

    /** The operation completes the sentence "the call to ...". Callers take turns. */
    <T> T call(String operation, Deadline deadline, Callable<T> call) throws AdapterException {
        String earlier = running;
        if (earlier != null) {
            throw unanswered(earlier);
        }
        if (deadline.hasPassed()) {
            throw new AdapterException(Reason.FAILED, "%s: no time was left to %s".formatted(subject, operation));
        }
        running = operation;
        Future<T> answer = threads.submit(() -> {
            try {
                return call.call();
            } finally {
                running = null;
            }
        });
        try {
            return answer.get(Math.min(callTimeout.toNanos(), deadline.remainingNanos()), NANOSECONDS);
        } catch (TimeoutException e) {
            throw unanswered(operation);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw unanswered(operation);
        } catch (ExecutionException e) {
            throw e.getCause() instanceof AdapterException failure
                    ? failure
                    : new AdapterException(
                            Reason.FAILED,
                            "%s: the call to %s failed: %s".formatted(subject, operation, e.getCause()),
                            e);
        }
    }

    private AdapterException unanswered(String operation) {
        return new AdapterException(
                Reason.CARD_LOST,
                "%s does not answer: the call to %s has not returned in time".formatted(subject, operation));
    }
}
