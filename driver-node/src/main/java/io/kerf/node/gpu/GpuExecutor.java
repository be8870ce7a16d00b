package io.kerf.node.gpu;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.kerf.api.adapter.AdapterException;
import io.kerf.api.adapter.AdapterException.Reason;
import io.kerf.node.time.Clock;
import io.kerf.node.time.Deadline;
import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.TimeoutException;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Makes one GPU's adapter calls, one at a time. Native code cannot be interrupted, so a call that is given up on is left
 * running, and no other is made until it returns. Only a call's own timeout says that the GPU is lost: the caller's
 * deadline may have been spent on anything.
 */
final class GpuExecutor {
    /** How soon a jump of the clock is noticed. */
    private static final long POLL_NANOS = Duration.ofMillis(250).toNanos();

    private record Call(String operation, Future<?> result, Deadline timeout) {}

    private final String subject;
    private final ExecutorService threads;
    private final Duration callTimeout;
    private final Clock clock;
    private final BooleanSupplier stopping;
    private volatile @Nullable Call last;

    GpuExecutor(String subject, ExecutorService threads, Duration callTimeout, Clock clock, BooleanSupplier stopping) {
        this.stopping = stopping;
        this.subject = subject;
        this.threads = threads;
        this.callTimeout = callTimeout;
        this.clock = clock;
    }

    /** The operation completes the sentence "the call to ...". Callers take turns. */
    <T> T call(String operation, Deadline deadline, Callable<T> work) throws AdapterException {
        if (stopping.getAsBoolean()) {
            // For this reason, work is left as it is for the next instance, and not undone as a failure.
            throw new AdapterException(Reason.DRIVER_UNAVAILABLE, "kerf-node is stopping");
        }
        Call earlier = last;
        if (earlier != null) {
            await(earlier, deadline);
        }
        if (deadline.hasPassed()) {
            throw outOfTime(operation);
        }
        Deadline timeout = Deadline.after(callTimeout, clock);
        Future<T> result = threads.submit(work);
        var call = new Call(operation, result, timeout);
        last = call;
        await(call, deadline);
        last = null;
        if (result.state() == Future.State.SUCCESS) {
            return result.resultNow();
        }
        Throwable cause = result.exceptionNow();
        throw cause instanceof AdapterException failure
                ? failure
                : new AdapterException(
                        Reason.FAILED, "%s: the call to %s failed: %s".formatted(subject, operation, cause), cause);
    }

    private void await(Call call, Deadline deadline) throws AdapterException {
        while (!call.result().isDone()) {
            if (call.timeout().hasPassed()) {
                throw new AdapterException(
                        Reason.CARD_LOST,
                        "%s does not answer: the call to %s has not returned in time"
                                .formatted(subject, call.operation()));
            }
            if (deadline.hasPassed()) {
                throw outOfTime(call.operation());
            }
            try {
                call.result()
                        .get(
                                Math.min(
                                        POLL_NANOS,
                                        Math.min(call.timeout().remainingNanos(), deadline.remainingNanos())),
                                NANOSECONDS);
            } catch (TimeoutException | ExecutionException _) {
                // The next pass finds out which.
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
                throw outOfTime(call.operation());
            }
        }
    }

    private AdapterException outOfTime(String operation) {
        return new AdapterException(Reason.FAILED, "%s: no time was left to %s".formatted(subject, operation));
    }
}
