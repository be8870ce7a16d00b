package io.kerf.node.deviceplugin;

import io.kerf.api.device.Strategy;
import io.kerf.api.state.Owner;
import io.kerf.api.state.Tenant;
import io.kerf.node.checkpoint.Checkpoint;
import io.kerf.node.checkpoint.CheckpointSnapshot;
import io.kerf.node.checkpoint.PreparedDevice;
import io.kerf.node.cluster.ManagementState;
import io.kerf.node.prepare.Allocation;
import io.kerf.node.prepare.CdiHandler;
import io.kerf.node.prepare.ClaimException;
import io.kerf.node.prepare.Preparer;
import io.kerf.node.prepare.Unpreparer;
import io.kerf.node.state.NodeState;
import io.kerf.node.state.OperationTimer;
import io.kerf.node.state.OperationTimer.Operation;
import io.kerf.node.state.OwnerLocks;
import io.kerf.node.time.Deadline;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeoutException;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Prepares and releases the device plugin's allocations, by the same code as claims. */
public final class PluginPreparer {
    private final NodeState state;
    private final Preparer preparer;
    private final Unpreparer unpreparer;
    private final Supplier<ManagementState> management;
    private final OperationTimer timer;
    private final Duration timeout;
    /** By UID. It rises before and after each use by the kubelet. */
    private final Map<String, Integer> generations = new ConcurrentHashMap<>();

    /** A checkpoint, and its generation when it was read. A new allocation can leave an equal checkpoint. */
    record Seen(Checkpoint checkpoint, int generation) {}

    private interface Work {
        void run() throws ClaimException, IOException;
    }

    public PluginPreparer(
            NodeState state,
            Preparer preparer,
            Unpreparer unpreparer,
            Supplier<ManagementState> management,
            OperationTimer timer,
            Duration timeout) {
        this.state = state;
        this.preparer = preparer;
        this.unpreparer = unpreparer;
        this.management = management;
        this.timer = timer;
        this.timeout = timeout;
    }

    /** Returns CDI ids. If one fails, those before it are left to the {@link AllocationReconciler}, which finds no pod. */
    List<String> allocate(List<PluginAllocation> allocations) throws ClaimException {
        Deadline deadline = Deadline.after(timeout);
        List<String> ids = new ArrayList<>();
        for (PluginAllocation each : allocations) {
            var ownerless = new Owner.PluginDevice("", "", each.uid());
            Allocation allocation = Allocation.ofPlugin(ownerless, each.device(), each.percent(), each.mps(), null);
            forKubelet(ownerless, deadline, () -> {
                if (each.device().strategy() == Strategy.MPS) {
                    preparer.reserve(allocation, deadline);
                } else {
                    preparer.prepare(allocation, deadline);
                }
            });
            ids.add(CdiHandler.cdiId(allocation));
        }
        return ids;
    }

    /** Prepares an MPS replica, now that its pod is known. With no tenant, the device may serve any namespace. */
    void start(Seen seen, NodePod pod, @Nullable Tenant tenant, Deadline deadline) throws ClaimException {
        Checkpoint replica = seen.checkpoint();
        var owner = new Owner.PluginDevice(
                pod.namespace(), pod.name(), replica.owner().uid());
        PreparedDevice prepared = replica.devices().getFirst();
        Allocation allocation =
                Allocation.ofPlugin(owner, prepared.device(), prepared.percent(), prepared.mps(), tenant);
        forKubelet(owner, deadline, () -> {
            // This very call has raised it by one.
            if (generations.getOrDefault(owner.uid(), 0) != seen.generation() + 1) {
                throw new ClaimException("the MPS replica has been allocated again meanwhile");
            }
            preparer.prepare(allocation.withPods(List.of(pod.uid())), deadline);
        });
    }

    private void forKubelet(Owner owner, Deadline deadline, Work work) throws ClaimException {
        Optional<String> objection = management.get().objection();
        if (objection.isPresent()) {
            throw new ClaimException(objection.get());
        }
        timer.time(Operation.PREPARE, () -> {
            try (var _ = state.owners().lock(owner.uid(), deadline)) {
                generations.merge(owner.uid(), 1, Integer::sum);
                try {
                    work.run();
                } finally {
                    generations.merge(owner.uid(), 1, Integer::sum);
                }
                return owner;
            } catch (IOException | TimeoutException e) {
                throw new ClaimException(e);
            }
        });
    }

    CheckpointSnapshot checkpoints() {
        return state.checkpoints();
    }

    /** Read them before the checkpoints. */
    Map<String, Integer> generations() {
        return Map.copyOf(generations);
    }

    List<Seen> all() {
        Map<String, Integer> before = generations();
        return state.checkpoints().all().stream()
                .filter(checkpoint -> checkpoint.owner() instanceof Owner.PluginDevice && !checkpoint.released())
                .map(checkpoint -> new Seen(
                        checkpoint, before.getOrDefault(checkpoint.owner().uid(), 0)))
                .toList();
    }

    void assign(Seen seen, Owner owner, List<String> pods) throws ClaimException, IOException {
        unlessAllocatedSince(seen, () -> {
            state.update(owner, checkpoint -> new Checkpoint(owner, pods, checkpoint.devices(), checkpoint.phase()));
            state.refresh(seen.checkpoint().gpus());
        });
    }

    void release(Seen seen) throws ClaimException, IOException {
        unlessAllocatedSince(
                seen,
                () -> timer.time(
                        Operation.UNPREPARE,
                        () -> unpreparer.release(seen.checkpoint().owner(), Deadline.after(timeout))));
    }

    /** Records what another plugin has handed out, and changes nothing on the GPU. */
    void adopt(PluginAllocation allocation, String vendor, String namespace, String pod) throws IOException {
        try (OwnerLocks.Lock lock = state.owners().tryLock(allocation.uid()).orElse(null)) {
            if (lock != null
                    && state.uids().stream().map(PluginAllocation::stem).noneMatch(allocation.uid()::equals)) {
                boolean partitioned = allocation.device().hardware().slot() != null;
                PreparedDevice prepared = PreparedDevice.of(
                                allocation.device(), false, partitioned, allocation.percent(), PreparedDevice.Mps.NONE)
                        .withVendor(vendor);
                var checkpoint = new Checkpoint(
                        new Owner.PluginDevice(namespace, pod, allocation.uid()),
                        List.of(),
                        List.of(prepared),
                        Checkpoint.Phase.PREPARED);
                state.save(checkpoint);
                state.refresh(checkpoint.gpus());
            }
        }
    }

    private void unlessAllocatedSince(Seen seen, Work work) throws ClaimException, IOException {
        String uid = seen.checkpoint().owner().uid();
        try (OwnerLocks.Lock lock = state.owners().tryLock(uid).orElse(null)) {
            if (lock != null && generations.getOrDefault(uid, 0) == seen.generation()) {
                work.run();
            }
        }
    }
}
