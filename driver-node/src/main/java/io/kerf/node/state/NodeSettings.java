package io.kerf.node.state;

import io.kerf.node.gpu.GpuSelector;
import io.kerf.node.kubelet.SocketPaths;
import io.kerf.node.time.Clock;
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
 * @param clock by which a call to an adapter times out
 */
public record NodeSettings(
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
        Clock clock,
        List<GpuSelector> excluded) {
    /** The folder of all that the agent keeps on disk. */
    public Path state() {
        return SocketPaths.pluginDirectory(kubeletDirectory);
    }
}
