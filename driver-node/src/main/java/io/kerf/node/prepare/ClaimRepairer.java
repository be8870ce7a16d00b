package io.kerf.node.prepare;

import io.kerf.api.state.Owner;
import io.kerf.node.checkpoint.CheckpointEntry;
import io.kerf.node.state.NodeState;
import io.kerf.node.state.OwnerLocks;
import io.kerf.node.time.Deadline;
import java.io.IOException;
import java.time.Duration;

/** Carries remedies out, each under its owner's lock, and only if the checkpoint is still the one that called for it. */
public final class ClaimRepairer {
    private final NodeState state;
    private final CdiHandler cdi;
    private final Preparer preparer;
    private final Unpreparer unpreparer;

    private final Duration timeout;

    private interface Work {
        void run() throws ClaimException, IOException;
    }

    public ClaimRepairer(NodeState state, CdiHandler cdi, Preparer preparer, Unpreparer unpreparer, Duration timeout) {

        this.state = state;
        this.cdi = cdi;
        this.preparer = preparer;
        this.unpreparer = unpreparer;

        this.timeout = timeout;
    }

    boolean repair(Owner owner, CheckpointEntry seen) throws ClaimException, IOException {
        return ifUnchanged(owner.uid(), seen, () -> state.storeAgain(owner));
    }

    boolean forget(String uid, CheckpointEntry seen) throws ClaimException, IOException {
        return ifUnchanged(uid, seen, () -> {
            cdi.remove(uid);
            state.delete(uid);
        });
    }

    boolean prepare(Allocation allocation, CheckpointEntry seen) throws ClaimException, IOException {
        return !preparer.isPaused(allocation)
                && ifUnchanged(
                        allocation.owner().uid(),
                        seen,
                        () -> preparer.prepareQuietly(allocation, Deadline.after(timeout)));
    }

    boolean release(Owner claim, CheckpointEntry seen) throws ClaimException, IOException {
        return ifUnchanged(claim.uid(), seen, () -> unpreparer.release(claim, Deadline.after(timeout)));
    }

    /** False if the kubelet  is at work on the claim, or has been since it was seen. */
    private boolean ifUnchanged(String uid, CheckpointEntry seen, Work work) throws ClaimException, IOException {
        try (OwnerLocks.Lock lock = state.owners().tryLock(uid).orElse(null)) {
            if (lock == null || !state.entry(uid).equals(seen)) {
                return false;
            }
            work.run();
            return true;
        }
    }
}
