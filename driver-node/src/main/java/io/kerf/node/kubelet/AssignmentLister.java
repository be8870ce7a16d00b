package io.kerf.node.kubelet;

import java.io.IOException;
import java.util.List;

/** The kubelet's account of its pods' devices. */
public interface AssignmentLister {
    /**
     * Leaves out init containers other than sidecars, and a pod that was deleted by force even while that still runs.
     * Before 1.34 a finished pod may still be listed.
     *
     * @throws IOException if the kubelet does not answer
     */
    List<Assignment> list() throws IOException;
}
