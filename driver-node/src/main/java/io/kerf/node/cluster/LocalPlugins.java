package io.kerf.node.cluster;

import java.util.List;
import java.util.Set;

/**
 * What the node's disk tells of the device plugins for one vendor's GPUs.
 *
 * @param ownResources those whose capacity on the Node is Kerf's
 * @param rivalSockets the file names at which another plugin is listening
 */
public record LocalPlugins(Set<String> ownResources, List<String> rivalSockets) {
    public static final LocalPlugins NONE = new LocalPlugins(Set.of(), List.of());
}
