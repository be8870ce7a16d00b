package io.kerf.api.plugin;

import io.kerf.api.device.Strategy;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * How one node offers its GPUs.
 *
 * @param sharing absent if each device goes to one container
 * @param packed whether replicas and partitions come from the busiest device rather than the idlest
 */
public record PluginPolicy(MigStrategy naming, @Nullable Sharing sharing, boolean packed) {
    /** Keeps the list of a node with 56 partitions within the 4 MiB of a message to the kubelet. */
    public static final int MAX_REPLICAS = 1000;

    /**
     * Each device is offered several times over.
     *
     * @param replicas by the name that the resource has when it is not shared
     * @param otherwise the replicas of every other resource; 1 leaves them unshared
     * @param renamed whether a shared resource gets a name of its own
     * @param oneAtMost whether a container that asks for several replicas is refused; always so under MPS
     */
    public record Sharing(
            Strategy strategy, Map<String, Integer> replicas, int otherwise, boolean renamed, boolean oneAtMost) {
        public Sharing {
            replicas = Map.copyOf(replicas);
            oneAtMost |= strategy == Strategy.MPS;
        }
    }

    public int replicasOf(String resource) {
        return sharing == null ? 1 : sharing.replicas().getOrDefault(resource, sharing.otherwise());
    }
}
