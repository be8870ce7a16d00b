package io.kerf.controller.slices;

import io.fabric8.kubernetes.api.model.resource.v1.ResourceSlice;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The slices that this replica has written and that its watch has not brought back yet. A plan from the watch alone would
 * create a slice a second time, or take for published what has just been overwritten.
 */
final class OwnWrites {
    /** For versions that the watch will never reach, as after etcd has been restored. */
    static final Duration MOST_LAG = Duration.ofMinutes(1);

    private final InstantSource clock;
    private final Map<String, Map<String, Write>> byNode = new HashMap<>();

    private record Write(ResourceSlice slice, Instant time) {}

    OwnWrites(InstantSource clock) {
        this.clock = clock;
    }

    /** Takes a slice as the API server has answered with it. */
    synchronized void add(ResourceSlice slice) {
        byNode.computeIfAbsent(slice.getSpec().getNodeName(), _ -> new HashMap<>())
                .put(slice.getMetadata().getName(), new Write(slice, clock.instant()));
    }

    synchronized boolean anyOn(String node) {
        return byNode.containsKey(node);
    }

    /**
     * The latest that is known of each of a node's slices.
     *
     * @param watchedUntil a resource version up to which {@code watched} has every change
     */
    synchronized List<ResourceSlice> laidOver(String node, List<ResourceSlice> watched, @Nullable String watchedUntil) {
        Map<String, Write> writes = byNode.get(node);
        if (writes == null) {
            return watched;
        }
        Instant oldest = clock.instant().minus(MOST_LAG);
        writes.values().removeIf(write -> write.time().isBefore(oldest) || !isLater(write.slice(), watchedUntil));
        if (writes.isEmpty()) {
            byNode.remove(node);
        }
        Map<String, ResourceSlice> latest = new HashMap<>();
        watched.forEach(slice -> latest.put(slice.getMetadata().getName(), slice));
        writes.forEach((name, write) -> latest.merge(
                name,
                write.slice(),
                (seen, own) -> isLater(own, seen.getMetadata().getResourceVersion()) ? own : seen));
        return List.copyOf(latest.values());
    }

    // Versions are etcd's revisions. Where they are no numbers, the watch alone is believed.
    private static boolean isLater(ResourceSlice slice, @Nullable String version) {
        try {
            return version != null
                    && Long.parseLong(slice.getMetadata().getResourceVersion()) > Long.parseLong(version);
        } catch (NumberFormatException e) {
            return false;
        }
    }
}
