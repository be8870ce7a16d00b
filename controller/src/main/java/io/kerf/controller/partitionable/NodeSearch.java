package io.kerf.controller.partitionable;

import static java.util.Comparator.comparing;

import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Goes through the nodes whose GPUs have room for a {@link WaitingGroup}. Kerf cannot judge CPU, memory, volumes or other
 * pods, so a node counts as tried once it has been partitionable for long enough, and the pods still wait. A pass tries each
 * node once for each pod, and passes come further and further apart.
 */
final class NodeSearch {
    /** A changed slice requeues the pods, but the scheduler may back off for ten seconds. Later passes give it longer. */
    static final Duration TRIAL = Duration.ofSeconds(15);

    /** A released device is still on offer, and a like pod takes it within this time without any write. */
    static final Duration REUSE = Duration.ofSeconds(2);

    /** While pods start in order, a node with room may only be waiting for the scheduler. It gets this long at most. */
    private static final Duration TRIAL_BEHIND_QUEUE = Duration.ofMinutes(3);

    private static final int LONGEST_TRIAL = 4;
    private static final Duration FIRST_BACKOFF = Duration.ofSeconds(30);
    private static final int MOST_DOUBLINGS = 12;

    /** Once the scheduler's message has changed, some node may have more to give. A long pass makes this longer. */
    private static final Duration BACKOFF_AFTER_CHANGE = Duration.ofMinutes(5);

    private static final int BACKOFF_PER_PASS = 4;

    /** By UID, the oldest first. */
    private final Map<String, Instant> waitingSince = new LinkedHashMap<>();

    private final Map<String, Instant> hasRoomSince = new HashMap<>();
    private final Map<String, Instant> triedAt = new HashMap<>();
    private final Set<String> addedForIt = new HashSet<>();
    private WaitingGroup pods;
    private Instant passBegan;
    private @Nullable Instant passEnded;
    private Instant oldestLeftAt = Instant.EPOCH;
    private Instant roomFellAt = Instant.EPOCH;
    private int passes;
    private boolean changed;
    private boolean failed;

    /** The least number of nodes to try at once. It doubles as they fail. */
    private int width = 1;

    NodeSearch(WaitingGroup pods, Instant now) {
        this.pods = pods;
        passBegan = now;
        pods.room().keySet().forEach(node -> hasRoomSince.put(node, Instant.EPOCH));
    }

    WaitingGroup.Key key() {
        return pods.key();
    }

    /** Whether a node has been made partitionable for these pods in vain since the oldest of them last got one. */
    boolean hasFailed() {
        return failed;
    }

    void added(String node) {
        addedForIt.add(node);
    }

    /**
     * Returns the nodes that should be partitionable for the pods now, the best first.
     *
     * @param partitionable since when each partitionable node has been so
     * @param preference among nodes that have not been tried
     * @param widest how many nodes to try at once, unless the pods need more
     */
    List<String> update(
            WaitingGroup latest,
            Map<String, Instant> partitionable,
            Comparator<String> preference,
            int widest,
            Instant now) {
        notePods(latest, partitionable.keySet(), now);
        noteNodes(partitionable, now);
        if (passEnded != null && !now.isBefore(passEnded.plus(backoff(passEnded)))) {
            passes += failed ? 1 : 0;
            passBegan = now;
            passEnded = null;
            changed = false;
            noteNodes(partitionable, now);
        }
        List<Instant> unserved = unserved();
        if (unserved.isEmpty()) {
            width = 1;
            passEnded = passEnded == null ? now : passEnded;
            return List.of();
        }
        width = Math.min(width, widest);
        return enough(untried(unserved.getFirst(), partitionable, preference, now), unserved.size());
    }

    private void notePods(WaitingGroup latest, Set<String> partitionable, Instant now) {
        Instant before = progressAt();
        Optional<Instant> oldest = waitingSince.values().stream().findFirst();
        if (waitingSince.entrySet().stream()
                .anyMatch(pod -> oldest.equals(Optional.of(pod.getValue()))
                        && !latest.messages().containsKey(pod.getKey()))) {
            oldestLeftAt = now;
        }
        if (partitionable.stream().anyMatch(node -> latest.roomOn(node) < pods.roomOn(node))) {
            roomFellAt = now;
        }
        if (progressAt().isAfter(before)) {
            passes = 0;
            failed = false;
        }
        changed |= !latest.messages().equals(pods.messages());
        pods = latest;
        waitingSince.keySet().retainAll(latest.messages().keySet());
        latest.messages().keySet().forEach(uid -> waitingSince.putIfAbsent(uid, now));
    }

    /** A pod that leaves and takes no room was only deleted. The two may be seen in different rounds. */
    private Instant progressAt() {
        return oldestLeftAt.isBefore(roomFellAt) ? oldestLeftAt : roomFellAt;
    }

    private void noteNodes(Map<String, Instant> partitionable, Instant now) {
        Set<String> nodes = pods.room().keySet();
        hasRoomSince.keySet().retainAll(nodes);
        triedAt.keySet().retainAll(nodes);
        addedForIt.removeIf(node -> !nodes.contains(node) || !partitionable.containsKey(node));
        nodes.forEach(node -> hasRoomSince.putIfAbsent(node, now));
        Instant began = now.minus(TRIAL.multipliedBy(Math.min(LONGEST_TRIAL, passes + 1)));
        partitionable.forEach((node, since) -> {
            Instant usable = later(since, hasRoomSince.getOrDefault(node, now));
            if (!usable.isAfter(progressAt().isAfter(began) ? now.minus(TRIAL_BEHIND_QUEUE) : began)) {
                triedAt.put(node, now);
                if (addedForIt.remove(node)) {
                    failed = true;
                    width++;
                }
            }
        });
    }

    private Duration backoff(Instant ended) {
        Duration doubled = FIRST_BACKOFF.multipliedBy(1L << Math.min(passes, MOST_DOUBLINGS));
        Duration afterChange =
                later(BACKOFF_AFTER_CHANGE, Duration.between(passBegan, ended).multipliedBy(BACKOFF_PER_PASS));
        return changed && afterChange.compareTo(doubled) < 0 ? afterChange : doubled;
    }

    /** For each pod that has a node left to try, the oldest first: since when a trial counts for it. */
    private List<Instant> unserved() {
        Instant stalest = pods.room().keySet().stream()
                .map(this::lastTried)
                .min(Comparator.naturalOrder())
                .orElse(Instant.MAX);
        return waitingSince.values().stream()
                .map(since -> later(since, passBegan))
                .filter(stalest::isBefore)
                .toList();
    }

    private List<String> untried(
            Instant since, Map<String, Instant> partitionable, Comparator<String> preference, Instant now) {
        return pods.room().keySet().stream()
                .filter(node -> lastTried(node).isBefore(since))
                .filter(node -> partitionable.containsKey(node)
                        || !hasRoomSince.getOrDefault(node, now).plus(REUSE).isAfter(now))
                .sorted(comparing((String node) -> !partitionable.containsKey(node))
                        .thenComparing(this::lastTried)
                        // A node that fills up forgets its trial, and must not get ahead of the rest each time.
                        .thenComparing(node -> hasRoomSince.getOrDefault(node, now))
                        .thenComparing(preference))
                .toList();
    }

    private List<String> enough(List<String> nodes, int podCount) {
        List<String> enough = new ArrayList<>();
        long room = 0;
        for (String node : nodes) {
            // A node keeps its whole trial, though others have become partitionable meanwhile.
            if (room < podCount || enough.size() < width || addedForIt.contains(node)) {
                enough.add(node);
                room += pods.roomOn(node);
            }
        }
        return enough;
    }

    private Instant lastTried(String node) {
        return triedAt.getOrDefault(node, Instant.MIN);
    }

    private static <T extends Comparable<T>> T later(T first, T second) {
        return first.compareTo(second) < 0 ? second : first;
    }
}
