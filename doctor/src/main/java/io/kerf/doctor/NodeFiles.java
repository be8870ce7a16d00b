package io.kerf.doctor;

import io.kerf.api.host.Root;
import io.kerf.node.gpu.GpuSelector;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;

/**
 * The node, as the chart's values would describe it. All paths but the first are the host's.
 *
 * @param hostRoot where this process sees the host's {@code /}
 * @param podUid of the kerf-node that this runs in, or empty
 * @param cuda whether to run a kernel on the devices
 */
record NodeFiles(
        Path hostRoot,
        Path driverRoot,
        Path procRoot,
        Path sysRoot,
        Path kubeletDirectory,
        Path cdiDirectory,
        List<GpuSelector> excluded,
        boolean passthrough,
        String podUid,
        boolean cuda,
        Duration callTimeout) {

    Root host() {
        return Root.ofHost(hostRoot);
    }

    /** Where this process sees a path of the host's, which need not exist. */
    Path local(Path onHost) throws IOException {
        return host().find(onHost).map(Root.Entry::local).orElse(Path.of(hostRoot.toString(), onHost.toString()));
    }
}
