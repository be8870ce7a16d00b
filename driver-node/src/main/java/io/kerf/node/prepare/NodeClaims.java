package io.kerf.node.prepare;

import io.kerf.api.device.PciAddress;
import io.kerf.node.cluster.Standing;
import io.kerf.node.cluster.ThisNode;
import io.kerf.node.hardware.Vendors;
import io.kerf.node.records.ClaimRef;
import io.kerf.node.time.Deadline;
import java.io.IOException;
import java.util.List;
import java.util.function.Consumer;

/** Serves the claims that the API server has allocated to this node. */
public final class NodeClaims implements Claims {
    private final StoredClaims stored;
    private final ThisNode node;
    private final Vendors vendors;
    private final Preparer preparer;
    private final Releaser releaser;
    private final Rush rush;
    private final Turns turns;

    /** The callback is told which GPUs may have changed. */
    public NodeClaims(
            StoredClaims stored,
            ThisNode node,
            Vendors vendors,
            Preparer preparer,
            Releaser releaser,
            Turns turns,
            Consumer<List<PciAddress>> onChange) {
        this.stored = stored;
        this.node = node;
        this.vendors = vendors;
        this.preparer = preparer;
        this.releaser = releaser;
        this.turns = turns;
        this.rush = new Rush(onChange);
    }

    @Override
    public List<PreparedDevice> prepare(ClaimRef claim, Deadline deadline) throws ClaimException {
        try (var _ = turns.take(claim, deadline)) {
            if (!node.awaitKnown(deadline)) {
                throw unknownNode();
            }
            Allocation allocation = stored.require(claim);
            return switch (node.standing(vendors.of(allocation.cards()))) {
                case Standing.Free() -> prepare(allocation, deadline);
                case Standing.Rival(String message) -> throw new ClaimException(message);
                case Standing.Maintenance maintenance -> throw new ClaimException(maintenance.message());
                case Standing.Unknown() -> throw unknownNode();
            };
        } catch (IOException e) {
            throw new ClaimException(e);
        }
    }

    private List<PreparedDevice> prepare(Allocation allocation, Deadline deadline) throws ClaimException {
        rush.enter(allocation.cards());
        try {
            return preparer.prepare(allocation, deadline);
        } finally {
            rush.leave(allocation.cards());
        }
    }

    private ClaimException unknownNode() {
        return new ClaimException(
                "cannot tell whether another driver serves the GPUs: the API server has not shown node %s and its ResourceSlices"
                        .formatted(node.name()));
    }

    @Override
    public void unprepare(ClaimRef claim, Deadline deadline) throws ClaimException {
        try (var _ = turns.take(claim, deadline)) {
            rush.changed(releaser.release(claim, deadline));
        } catch (IOException e) {
            throw new ClaimException(e);
        }
    }
}
