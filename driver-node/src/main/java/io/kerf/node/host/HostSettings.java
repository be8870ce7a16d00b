package io.kerf.node.host;

import io.kerf.api.adapter.HostCheck;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;

/**
 * What the host is checked against.
 *
 * @param root where this process sees the host's {@code /}
 * @param proc the host's path of procfs
 * @param cdiDirectory the host's path of the folder that takes Kerf's CDI specs
 * @param passthrough whether GPUs are meant to go to virtual machines; otherwise what only they need is no problem
 * @param vendors each vendor's own check, by its name; a vendor need not have one
 * @param guard empty if containers may take GPUs through a vendor's runtime
 */
public record HostSettings(
        Path root,
        Path proc,
        Path cdiDirectory,
        boolean passthrough,
        Map<String, HostCheck> vendors,
        Optional<GuardSettings> guard) {}
