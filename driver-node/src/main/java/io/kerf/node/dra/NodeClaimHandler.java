package io.kerf.node.dra;

import io.kerf.api.adapter.Vendor;
import io.kerf.api.state.Owner;
import io.kerf.node.cluster.ManagementState;
import io.kerf.node.cluster.NodeWatch;
import io.kerf.node.gpu.AdapterRegistry;
import io.kerf.node.prepare.Allocation;
import io.kerf.node.prepare.ClaimException;
import io.kerf.node.prepare.InjectedDevice;
import io.kerf.node.prepare.Preparer;
import io.kerf.node.prepare.Unpreparer;
import io.kerf.node.state.NodeState;
import io.kerf.node.state.OperationTimer;
import io.kerf.node.state.OperationTimer.Operation;
import io.kerf.node.state.OwnerLocks;
import io.kerf.node.time.Deadline;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeoutException;
import java.util.function.Function;

/**
 * Serves the claims that the API server has allocated to this node.
 *
 * @param earlierPlugin why a new claim might get a GPU of these vendors that a device plugin's pod still has
 */
public record NodeClaimHandler(
        ResourceClaimReader reader,
        NodeWatch node,
        AdapterRegistry vendors,
        NodeState state,
        Preparer preparer,
        Unpreparer unpreparer,
        Function<List<Vendor>, Optional<String>> earlierPlugin,
        OperationTimer timer)
        implements ClaimHandler {
    @Override
    public List<InjectedDevice> prepare(Owner claim, Deadline deadline) throws ClaimException {
        return timer.time(Operation.PREPARE, () -> {
            try (var _ = lock(claim, deadline)) {
                if (!node.awaitKnown(deadline)) {
                    throw new ClaimException(
                            new ManagementState.Unknown().objection().orElseThrow());
                }
                Allocation allocation = reader.require(claim);
                List<Vendor> concerned = vendors.of(allocation.gpus());
                node.pods().awaitRivals(concerned, deadline);
                Optional<String> objection = node.management(concerned)
                        .objection()
                        .or(() -> state.find(claim).isPresent() ? Optional.empty() : earlierPlugin.apply(concerned));
                if (objection.isPresent()) {
                    throw new ClaimException(objection.get());
                }
                return preparer.prepare(allocation, deadline);
            }
        });
    }

    @Override
    public void unprepare(Owner claim, Deadline deadline) throws ClaimException {
        timer.time(Operation.UNPREPARE, () -> {
            try (var _ = lock(claim, deadline)) {
                return unpreparer.release(claim, deadline);
            }
        });
    }

    private OwnerLocks.Lock lock(Owner claim, Deadline deadline) throws ClaimException {
        if (!state.awaitActive(deadline)) {
            throw new ClaimException(
                    "another instance of kerf-node has the node's state and does not answer, or that state cannot be read");
        }
        try {
            return state.owners().lock(claim.uid(), deadline);
        } catch (TimeoutException e) {
            throw new ClaimException(e);
        }
    }
}
