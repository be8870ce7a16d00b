package io.kerf.node.layout;

import io.kerf.api.device.PciAddress;
import io.kerf.node.gpu.LockedGpuSet;
import io.kerf.node.gpu.NodeHardware;
import io.kerf.node.kubelet.AssignmentLister;
import io.kerf.node.state.NodeState;
import io.kerf.node.time.Deadline;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeoutException;

/** What layouts need of the node. */
record GpuAccess(NodeHardware hardware, NodeState state, AssignmentLister kubelet) {
    /** For all the calls that configuring one GPU takes. */
    private static final Duration LOCK_TIMEOUT = Duration.ofMinutes(3);

    LockedGpuSet lock(PciAddress gpu) throws TimeoutException {
        return hardware.locks().lockToFinish(List.of(gpu), Deadline.after(LOCK_TIMEOUT));
    }
}
