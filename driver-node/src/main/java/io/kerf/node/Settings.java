package io.kerf.node;

import io.kerf.node.hardware.CardSelector;
import io.kerf.node.kubelet.SocketPaths;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;

/**
 * Where and at what pace the agent runs.
 *
 * @param podUid empty if no second instance will overlap this one
 * @param sys the host's sysfs, as this process sees it
 * @param proc the host's procfs, likewise
 * @param dev the host's {@code /dev}, likewise
 * @param bootId the file in which the host's kernel names this boot
 * @param pods the kubelet's folder of pods, as this process sees it
 * @param period between two looks at the GPUs and the sockets
 * @param callTimeout for one call to the adapter
 * @param claimTimeout for all the work on one claim
 */
record Settings(
        String node,
        String podUid,
        Path sys,
        Path proc,
        Path dev,
        Path bootId,
        Path pods,
        Path kubeletDirectory,
        Path cdiDirectory,
        Duration period,
        Duration callTimeout,
        Duration claimTimeout,
        List<CardSelector> excluded) {
    /** The folder of all that the agent keeps on disk. */
    Path state() {
        return SocketPaths.pluginDirectory(kubeletDirectory);
    }
}
