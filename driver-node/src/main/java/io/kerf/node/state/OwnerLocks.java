package io.kerf.node.state;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.kerf.node.time.Deadline;
import java.util.HashSet;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.TimeoutException;

/**
 * One operation at a time for each owner. A kubelet that gave up on a prepare may ask for the release while that still
 * runs; the release would find no checkpoint yet, and the devices would stay held.
 */
public final class OwnerLocks {
    public interface Lock extends AutoCloseable {
        @Override
        void close();
    }

    private final Set<String> held = new HashSet<>();

    OwnerLocks() {}

    public synchronized boolean isLocked(String uid) {
        return held.contains(uid);
    }

    /** Empty if someone is at work on that owner. */
    public synchronized Optional<Lock> tryLock(String uid) {
        return held.add(uid) ? Optional.of(() -> unlock(uid)) : Optional.empty();
    }

    public synchronized Lock lock(String uid, Deadline deadline) throws TimeoutException {
        try {
            while (held.contains(uid) && !deadline.hasPassed()) {
                NANOSECONDS.timedWait(this, deadline.remainingNanos());
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        return tryLock(uid).orElseThrow(() -> new TimeoutException("an earlier call for the claim is still running"));
    }

    private synchronized void unlock(String uid) {
        held.remove(uid);
        notifyAll();
    }
}
