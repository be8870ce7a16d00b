package io.kerf.node.dra;

import io.kerf.api.state.Owner;
import io.kerf.node.prepare.ClaimException;
import io.kerf.node.prepare.InjectedDevice;
import io.kerf.node.time.Deadline;
import java.util.List;

/** What the kubelet asks for. Both operations can be repeated, and may run for different claims at once. */
public interface ClaimHandler {
    List<InjectedDevice> prepare(Owner claim, Deadline deadline) throws ClaimException;

    /** Succeeds for a claim that was never prepared. */
    void unprepare(Owner claim, Deadline deadline) throws ClaimException;
}
