package io.kerf.contract;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.grpc.Context;
import io.grpc.Deadline;
import io.kerf.api.adapter.AdapterException;
import io.kerf.api.adapter.AdapterException.Reason;
import io.kerf.api.device.PciAddress;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/**
 * Runs each GPU's calls one at a time. The node cannot see to that, since a call that it has given up on may still be
 * running here, or waiting: a partition made late would outlive the release that was meant to remove it.
 */
final class GpuCallQueue {
    private final Map<PciAddress, Turn> turns = new ConcurrentHashMap<>();

    interface Call<T> {
        T run() throws AdapterException;
    }

    private static final class Turn {
        final Lock lock = new ReentrantLock(true);
        volatile @Nullable Deadline holderDue;
    }

    /** Call it in the context of the RPC. */
    <T> T take(PciAddress gpu, Call<T> call) throws AdapterException {
        Turn turn = turns.computeIfAbsent(gpu, _ -> new Turn());
        Deadline holderDue = turn.holderDue;
        Deadline due = Context.current().getDeadline();
        if ((holderDue != null && holderDue.isExpired()) || !await(turn.lock, due)) {
            throw new AdapterException(
                    Reason.CARD_LOST, "GPU %s does not answer: an earlier call has not returned".formatted(gpu));
        }
        try {
            if (Context.current().isCancelled() || (due != null && due.isExpired())) {
                throw new AdapterException(Reason.FAILED, "the caller has given up");
            }
            turn.holderDue = due;
            return call.run();
        } finally {
            turn.holderDue = null;
            turn.lock.unlock();
        }
    }

    private static boolean await(Lock lock, @Nullable Deadline due) {
        try {
            return lock.tryLock(due == null ? Long.MAX_VALUE : due.timeRemaining(NANOSECONDS), NANOSECONDS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            return false;
        }
    }
}
