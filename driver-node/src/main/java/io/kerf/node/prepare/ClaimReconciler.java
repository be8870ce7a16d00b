package io.kerf.node.prepare;

import io.kerf.api.host.FileBackedCache;
import io.kerf.api.state.Owner;
import io.kerf.node.checkpoint.Checkpoint;
import io.kerf.node.checkpoint.CheckpointEntry;
import io.kerf.node.cluster.ManagementState;
import io.kerf.node.cluster.NodeWatch;
import io.kerf.node.gpu.AdapterRegistry;
import io.kerf.node.gpu.NodeHardware;
import io.kerf.node.kubelet.ClaimPods;
import io.kerf.node.kubelet.KubeletPods;
import io.kerf.node.prepare.RepairAction.Demand;
import io.kerf.node.state.NodeState;
import io.kerf.node.time.Loop;
import java.io.IOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Goes through every claim that has a checkpoint or a spec, and applies its {@link RepairAction}. Used by one thread. */
public final class ClaimReconciler {
    private static final Logger LOG = LoggerFactory.getLogger(ClaimReconciler.class);
    /** A file that is damaged where it lies changes no folder. */
    private static final int MOST_ROUNDS_BETWEEN_PASSES = 12;

    private final NodeWatch node;
    private final AdapterRegistry vendors;
    private final ClaimFinder claims;
    private final KubeletPods pods;
    private final ClaimPods claimPods;
    private final ClaimObserver observer;
    private final NodeState state;
    private final CdiHandler cdi;
    private final ClaimRepairer repairer;
    private final Map<String, ClaimReconcileState> progressByUid = new HashMap<>();
    private final Map<String, String> failures = new HashMap<>();
    private final FileBackedCache<Long> lastPass = new FileBackedCache<>();
    private long round;
    private long dueAt;

    /** The API server's claims. */
    public interface ClaimFinder {
        /** Empty if the claim is gone, replaced, or no longer allocated to this node. */
        Optional<Allocation> find(Owner claim) throws ClaimException;
    }

    public ClaimReconciler(
            NodeState state,
            NodeHardware hardware,
            NodeWatch node,
            ClaimFinder claims,
            KubeletPods pods,
            CdiHandler cdi,
            ClaimRepairer repairer,
            Duration timeout) {
        this.state = state;
        this.vendors = hardware.vendors();
        this.node = node;
        this.claims = claims;
        this.pods = pods;
        this.claimPods = new ClaimPods(pods);
        this.observer = new ClaimObserver(state, hardware, timeout);
        this.cdi = cdi;
        this.repairer = repairer;
    }

    /** One round. It costs a look at a few folders while those, the checkpoints and the GPUs stay as they were. */
    public void run() throws IOException {
        round++;
        if (round >= dueAt) {
            lastPass.forget();
        }
        var gpus = state.reports().stream()
                .map(report -> Optional.ofNullable(report.gpu()))
                .toList();
        dueAt = lastPass.get(List.of(state.checkpoints(), gpus), consulted -> {
            state.folders().forEach(consulted);
            claimPods.sources().forEach(consulted);
            return reconcileAll();
        });
    }

    /** Returns the round in which the next pass is due. A claim that cannot be helped now holds up no other. */
    private long reconcileAll() throws IOException {
        observer.forget();
        Set<String> uids = state.uids();
        uids.addAll(cdi.uids());
        progressByUid.keySet().retainAll(uids);
        failures.keySet().retainAll(uids);
        claimPods.refresh(uids);
        Set<String> doubtful = new TreeSet<>(uids);
        for (String uid : uids) {
            attempt(uid, () -> {
                CheckpointEntry entry = state.entry(uid);
                boolean tidy = tidyFiles(uid, entry);
                if (tidy && isAsItWas(uid, entry)) {
                    doubtful.remove(uid);
                }
            });
        }
        for (String uid : doubtful) {
            attempt(uid, () -> reconcile(uid));
        }
        return doubtful.isEmpty()
                ? progressByUid.values().stream()
                        .mapToLong(ClaimReconcileState::dueAt)
                        .reduce(round + MOST_ROUNDS_BETWEEN_PASSES, Math::min)
                : round + 1;
    }

    private void attempt(String uid, Loop.Step step) {
        try {
            step.run();
        } catch (Exception e) {
            if (!e.toString().equals(failures.put(uid, e.toString()))) {
                LOG.warn("claim {}: cannot recover it, and will keep trying: {}", uid, e.getMessage());
                LOG.debug("claim {}: cannot recover it", uid, e);
            }
        }
    }

    /** True if they needed nothing. */
    private boolean tidyFiles(String uid, CheckpointEntry entry) throws ClaimException, IOException {
        boolean stored = entry instanceof CheckpointEntry.Known known && state.isStored(known.checkpoint());
        RepairAction action = RepairAction.ofFiles(entry, stored, cdi.has(uid));
        if (action == RepairAction.STORE_AGAIN
                && entry instanceof CheckpointEntry.Known known
                && repairer.repair(known.checkpoint().owner(), entry)) {
            LOG.info("claim {}: wrote its record and the copy again", uid);
        } else if (action == RepairAction.FORGET && repairer.forget(uid, entry)) {
            LOG.debug("claim {}: cleared its files, since it has no record", uid);
        }
        return action == RepairAction.NONE;
    }

    /** True of nearly every claim in nearly every pass, so it asks no GPU and goes by the inventory's last look. */
    private boolean isAsItWas(String uid, CheckpointEntry entry) {
        ClaimReconcileState progress = progressByUid.get(uid);
        return entry instanceof CheckpointEntry.Known(Checkpoint checkpoint, boolean _)
                && progress != null
                && progress.isOf(checkpoint)
                && progress.isAtRest(round, pods.mayRunAny(checkpoint.pods()))
                && observer.lastAt(checkpoint, cdi.has(uid))
                        .filter(observed -> !progress.isUnsettled(round, observed))
                        .isPresent();
    }

    private void reconcile(String uid) throws ClaimException, IOException {
        // A replica that waits has nothing to make again, and the device plugin knows when its pod has gone.
        if (!(state.entry(uid) instanceof CheckpointEntry.Known entry)
                || entry.checkpoint().phase() == Checkpoint.Phase.WAITING) {
            return;
        }
        Checkpoint checkpoint = entry.checkpoint();
        ClaimReconcileState progress = progressByUid.compute(
                uid, (_, old) -> old != null && old.isOf(checkpoint) ? old : new ClaimReconcileState(checkpoint));
        if (!mayTouch(checkpoint)) {
            progress.forgetObserved();
            return;
        }
        if (!checkpoint.released() && progress.needsAnswer(round, pods.mayRunAny(checkpoint.pods()))) {
            ask(checkpoint, progress);
        }
        // A prepare stores its checkpoint first, so what it has yet to make would be taken for missing.
        if (state.owners().isLocked(uid)) {
            return;
        }
        Demand demand = progress.demand(round);
        if (demand == Demand.ABANDONED
                && !checkpoint.released()
                && checkpoint.owner() instanceof Owner.Claim
                && claimPods.mayBeInUse(uid)) {
            demand = Demand.DOUBTFUL;
        }
        Optional<ObservedClaim> observed =
                demand == Demand.ALLOCATED ? observer.at(checkpoint, cdi.has(uid)) : Optional.empty();
        if (observed.isEmpty()) {
            progress.forgetObserved();
        }
        RepairAction action = RepairAction.ofClaim(
                checkpoint, demand, observed.isPresent() && progress.isUnsettled(round, observed.get()));
        if (action == RepairAction.PREPARE) {
            prepare(entry, progress, observed.orElseThrow());
        } else if (action == RepairAction.RELEASE
                && repairer.release(checkpoint.owner(), entry)
                && state.find(checkpoint.owner()).isEmpty()) {
            LOG.info(
                    "{}: {}",
                    checkpoint.owner(),
                    checkpoint.released()
                            ? "removed what its release had to leave"
                            : "released it, since it is no longer allocated here and its pods have left");
        }
    }

    /** A checkpoint of admin access names no GPU, and so waits for every vendor. */
    private boolean mayTouch(Checkpoint checkpoint) {
        return node.management(checkpoint.gpus().isEmpty() ? vendors.all() : vendors.of(checkpoint.gpus()))
                instanceof ManagementState.Managed;
    }

    private void ask(Checkpoint checkpoint, ClaimReconcileState progress) {
        Owner claim = checkpoint.owner();
        try {
            progress.answered(
                    round,
                    switch (claim) {
                        case Owner.Claim _ -> claims.find(claim);
                        case Owner.PluginDevice _ -> Allocation.ofPlugin(checkpoint);
                    });
        } catch (ClaimException e) {
            progress.unanswered(round);
            LOG.debug("{}: {}", claim, e.getMessage());
        }
    }

    private void prepare(CheckpointEntry.Known entry, ClaimReconcileState progress, ObservedClaim observed)
            throws ClaimException, IOException {
        try {
            if (repairer.prepare(progress.allocation(), entry)) {
                progress.prepared(round, observed);
                failures.remove(entry.checkpoint().owner().uid());
                if (!observed.complete()) {
                    LOG.info(
                            "{}: made its missing spec, partition or binding again",
                            entry.checkpoint().owner());
                }
            }
        } catch (ClaimException e) {
            progress.failed(round, observed);
            throw e;
        }
    }
}
