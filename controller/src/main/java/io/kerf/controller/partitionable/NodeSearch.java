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
    private final Set<String> openedForIt = new HashSet<>();
    private WaitingGroup pods;
    private Instant passBegan;
    private @Nullable Instant passEnded;
    private Instant progressAt = Instant.EPOCH;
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

    void opened(String node) {
        openedForIt.add(node);
    }

    /**
     * Returns the nodes that should be partitionable for the pods now, the best first.
     *
     * @param open since when each partitionable node has been so
     * @param preference among nodes that have not been tried
     */
    List<String> update(WaitingGroup latest, Map<String, Instant> open, Comparator<String> preference, Instant now) {
        notePods(latest, now);
        noteNodes(open, now);
        if (passEnded != null && !now.isBefore(passEnded.plus(backoff(passEnded)))) {
            passes += failed ? 1 : 0;
            passBegan = now;
            passEnded = null;
            changed = false;
            noteNodes(open, now);
        }
        List<Instant> unserved = unserved();
        if (unserved.isEmpty()) {
            width = 1;
            passEnded = passEnded == null ? now : passEnded;
            return List.of();
        }
        return enough(untried(unserved.getFirst(), open, preference, now), unserved.size());
    }

    private void notePods(WaitingGroup latest, Instant now) {
        changed |= !latest.messages().equals(pods.messages());
        pods = latest;
        // While the pods leave in order, a node that still has room only waits for the scheduler to get through its
        // queue.
        Optional<Instant> oldest = waitingSince.values().stream().findFirst();
        if (waitingSince.entrySet().stream()
                .anyMatch(pod -> oldest.equals(Optional.of(pod.getValue()))
                        && !latest.messages().containsKey(pod.getKey()))) {
            progressAt = now;
            passes = 0;
            failed = false;
        }
        waitingSince.keySet().retainAll(latest.messages().keySet());
        latest.messages().keySet().forEach(uid -> waitingSince.putIfAbsent(uid, now));
    }

    private void noteNodes(Map<String, Instant> open, Instant now) {
        Set<String> nodes = pods.room().keySet();
        hasRoomSince.keySet().retainAll(nodes);
        triedAt.keySet().retainAll(nodes);
        openedForIt.removeIf(node -> !nodes.contains(node) || !open.containsKey(node));
        nodes.forEach(node -> hasRoomSince.putIfAbsent(node, now));
        Instant began = now.minus(TRIAL.multipliedBy(Math.min(LONGEST_TRIAL, passes + 1)));
        open.forEach((node, since) -> {
            if (!since.isAfter(began)
                    && !hasRoomSince.getOrDefault(node, now).isAfter(began)
                    && !progressAt.isAfter(began)) {
                triedAt.put(node, now);
                if (openedForIt.remove(node)) {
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

    private List<String> untried(Instant since, Map<String, Instant> open, Comparator<String> preference, Instant now) {
        return pods.room().keySet().stream()
                .filter(node -> lastTried(node).isBefore(since))
                .filter(node -> open.containsKey(node)
                        || !hasRoomSince.getOrDefault(node, now).plus(REUSE).isAfter(now))
                .sorted(comparing((String node) -> !open.containsKey(node))
                        .thenComparing(this::lastTried)
                        .thenComparing(preference))
                .toList();
    }

    private List<String> enough(List<String> nodes, int podCount) {
        List<String> enough = new ArrayList<>();
        long room = 0;
        for (String node : nodes) {
            // A node keeps its whole trial, though others have become partitionable meanwhile.
            if (room < podCount || enough.size() < width || openedForIt.contains(node)) {
                enough.add(node);
                room += pods.room().getOrDefault(node, 0L);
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
