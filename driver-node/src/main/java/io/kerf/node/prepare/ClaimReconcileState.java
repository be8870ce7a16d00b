package io.kerf.node.prepare;

import static java.util.Objects.requireNonNull;

import io.kerf.node.checkpoint.Checkpoint;
import io.kerf.node.prepare.RepairAction.Demand;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** What the reconciler remembers of one checkpoint, for as long as that does not change. Time is counted in rounds. */
final class ClaimReconcileState {
    /** How often a claim that looks sound is prepared again, which finds what a look cannot, such as a lost daemon. */
    private static final int AUDIT = 12;

    /** For a claim that has no share, and so no daemon. */
    private static final int RARE_AUDIT = 60;

    private static final int RETRY = 3;

    /** How long the kubelet has to release a claim by itself. It retries every 60 to 90 s. */
    private static final int GRACE = 24;

    private static final long NEVER = Long.MAX_VALUE;

    private final Checkpoint checkpoint;
    private @Nullable Allocation allocation;
    private boolean dropped;
    private boolean hadPods = true;
    private long askAt;
    private long abandonAt = NEVER;
    private @Nullable ObservedClaim settled;
    private long prepareAt;

    ClaimReconcileState(Checkpoint checkpoint) {
        this.checkpoint = checkpoint;
    }

    boolean isOf(Checkpoint other) {
        return checkpoint.equals(other);
    }

    /** The API server is asked once, and after that only about a claim whose known pods have left the node. */
    boolean needsAnswer(long round, boolean hasPods) {
        boolean justLeft = hadPods && !hasPods;
        hadPods = hasPods;
        if (hasPods) {
            abandonAt = NEVER;
        }
        return justLeft || (round >= askAt && (!hasPods || allocation == null));
    }

    /** Whether the claim is known to be allocated, and {@link #needsAnswer} would neither say so nor note a change. */
    boolean isAtRest(long round, boolean hasPods) {
        return !checkpoint.released() && allocation != null && hasPods == hadPods && (hasPods || round < askAt);
    }

    /** The round in which a claim that is at rest needs something, even if nothing changes. */
    long dueAt() {
        return hadPods ? prepareAt : Math.min(prepareAt, askAt);
    }

    void answered(long round, Optional<Allocation> answer) {
        askAt = round + AUDIT;
        // The API server forgets a pod that was deleted by force, so the pods in a checkpoint stand while one is here.
        allocation = answer.filter(found -> found.covers(checkpoint))
                .map(found -> hadPods ? found.withPods(checkpoint.pods()) : found)
                .orElse(null);
        dropped = allocation == null;
        abandonAt = dropped && !hadPods ? Math.min(abandonAt, round + GRACE) : NEVER;
        if (allocation != null && !allocation.pods().equals(checkpoint.pods())) {
            prepareAt = round;
        }
    }

    void unanswered(long round) {
        askAt = round + RETRY;
        dropped = false;
    }

    Demand demand(long round) {
        if (allocation != null) {
            return Demand.ALLOCATED;
        }
        return dropped && round >= abandonAt ? Demand.ABANDONED : Demand.DOUBTFUL;
    }

    Allocation allocation() {
        return requireNonNull(allocation);
    }

    boolean isUnsettled(long round, ObservedClaim observed) {
        return round >= prepareAt || !observed.equals(settled);
    }

    /** The look is the one from before, so one that lacked something says nothing of the state now. */
    void prepared(long round, ObservedClaim observed) {
        settled = observed.complete() ? observed : null;
        boolean shares = checkpoint.devices().stream()
                .anyMatch(prepared -> prepared.device().strategy() != null);
        prepareAt = round + (shares ? AUDIT : RARE_AUDIT);
    }

    /** A driver that comes back can look the same, and yet have other device numbers. */
    void forgetObserved() {
        settled = null;
    }

    void failed(long round, ObservedClaim observed) {
        settled = observed;
        prepareAt = round + RETRY;
    }
}
