package io.kerf.node.kubelet;

import io.kerf.api.adapter.Vendor;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * What the kubelet's checkpoints show of a vendor's own plugin or driver that the Node no longer shows: a plugin for
 * which it still waits, and pods that have outlived either. It is for vendors whose pods Kerf cannot adopt.
 */
public final class RivalLeftovers {
    private static final Logger LOG = LoggerFactory.getLogger(RivalLeftovers.class);

    private final DeviceManagerCheckpoint plugins;
    private final KubeletPods folders;
    private final Function<Set<String>, Set<String>> finished;
    private final Duration period;
    private final InstantSource clock;
    private final Map<Vendor, Reading> readings = new HashMap<>();

    private record Reading(Instant time, List<String> leftovers) {}

    /** {@code finished} picks those of some pods' UIDs that are known to have ended; the kubelet keeps their folders. */
    public RivalLeftovers(
            DeviceManagerCheckpoint plugins,
            KubeletPods folders,
            Function<Set<String>, Set<String>> finished,
            Duration period,
            InstantSource clock) {
        this.plugins = plugins;
        this.folders = folders;
        this.finished = finished;
        this.period = period;
        this.clock = clock;
    }

    /** In words. It reads at most once in a period, and keeps its answer while a checkpoint cannot be read. */
    public synchronized List<String> of(Vendor vendor) {
        Instant now = clock.instant();
        Reading last = readings.getOrDefault(vendor, new Reading(Instant.EPOCH, List.of()));
        if (Duration.between(last.time(), now).abs().compareTo(period) < 0) {
            return last.leftovers();
        }
        List<String> leftovers = last.leftovers();
        try {
            leftovers = read(vendor);
        } catch (IOException e) {
            LOG.debug("what another driver has left is taken to be as before: {}", e.toString());
        }
        readings.put(vendor, new Reading(now, leftovers));
        return leftovers;
    }

    private List<String> read(Vendor vendor) throws IOException {
        List<String> awaited = plugins.resources().stream()
                .filter(resource -> isRivals(vendor, resource))
                .map("the device plugin for %s, which the kubelet remembers for five minutes"::formatted)
                .toList();
        if (!awaited.isEmpty()) {
            return awaited;
        }
        Map<String, String> sourceByPod = new TreeMap<>();
        if (plugins.exists()) {
            plugins.containerDevices().stream()
                    .filter(entry -> isRivals(vendor, entry.resource()))
                    .forEach(entry -> sourceByPod.put(entry.podUid(), entry.resource()));
        }
        for (DraManagerCheckpoint.ClaimInfo claim : new DraManagerCheckpoint(folders).claims()) {
            vendor.rivalDrivers().stream()
                    .filter(claim.drivers()::contains)
                    .forEach(driver -> claim.podUids().forEach(uid -> sourceByPod.put(uid, driver)));
        }
        sourceByPod.keySet().removeIf(uid -> !folders.mayRunAny(List.of(uid)));
        if (!sourceByPod.isEmpty()) {
            sourceByPod.keySet().removeAll(finished.apply(Set.copyOf(sourceByPod.keySet())));
        }
        return sourceByPod.entrySet().stream()
                .map(pod -> "what %s has given the pod with the UID %s".formatted(pod.getValue(), pod.getKey()))
                .toList();
    }

    private static boolean isRivals(Vendor vendor, String resource) {
        return vendor.rivalResources().stream().anyMatch(resource::startsWith);
    }
}
