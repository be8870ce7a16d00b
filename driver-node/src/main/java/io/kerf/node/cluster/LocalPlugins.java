package io.kerf.node.cluster;

import java.util.List;
import java.util.Set;
import java.util.function.Supplier;

/**
 * What the node's disk tells of the device plugins for one vendor's GPUs.
 *
 * @param ownResources those whose capacity on the Node is Kerf's
 * @param rivalSockets the file names at which another plugin is listening
 * @param leftovers what another plugin or driver has left, in words; asked only once nothing else shows one
 */
public record LocalPlugins(Set<String> ownResources, List<String> rivalSockets, Supplier<List<String>> leftovers) {
    public static final LocalPlugins NONE = new LocalPlugins(Set.of(), List.of());

    public LocalPlugins(Set<String> ownResources, List<String> rivalSockets) {
        this(ownResources, rivalSockets, List::of);
    }
}
