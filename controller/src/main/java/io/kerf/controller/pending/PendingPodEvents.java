package io.kerf.controller.pending;

import io.fabric8.kubernetes.api.model.ObjectReference;
import io.kerf.kube.runtime.EventSeries;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;

/** Decides which pods get an Event in each round. Used by one thread. */
final class PendingPodEvents {
    static final int MOST_PER_ROUND = 25;
    static final Duration AFTER_FAILURE = Duration.ofSeconds(10);

    /** A node is usually made partitionable for a pod at once, and that is not worth a warning. */
    static final Duration FOR_A_PARTITIONABLE_NODE = Duration.ofSeconds(10);

    private final Predicate<EventSeries> writer;
    private final Map<String, LastEvent> told = new HashMap<>();
    private final Map<String, Instant> retries = new HashMap<>();
    private Map<String, Instant> quietUntil = Map.of();

    record WaitingPod(ObjectReference pod, Explanation explanation) {}

    private record Turn(WaitingPod waiting, int inNamespace) {}

    /** The writer returns false if the Event should be tried again later. */
    PendingPodEvents(Predicate<EventSeries> writer) {
        this.writer = writer;
    }

    /** Namespaces take turns, and in each the pods that have heard nothing go first. Returns when the next is due. */
    Optional<Instant> send(List<WaitingPod> waitingPods, Instant now) {
        Map<String, Instant> quiet = new HashMap<>();
        waitingPods.stream()
                .filter(waiting -> waiting.explanation().reason() == PendingReason.NOT_PARTITIONABLE)
                .map(waiting -> waiting.pod().getUid())
                .forEach(uid -> quiet.put(uid, quietUntil.getOrDefault(uid, now.plus(FOR_A_PARTITIONABLE_NODE))));
        quietUntil = quiet;
        Map<String, Integer> queued = new HashMap<>();
        List<Turn> turns = new ArrayList<>();
        waitingPods.stream()
                .filter(waiting -> !due(waiting).isAfter(now))
                .sorted(Comparator.comparing(this::due))
                .forEachOrdered(waiting ->
                        turns.add(new Turn(waiting, queued.merge(waiting.pod().getNamespace(), 1, Integer::sum))));
        turns.sort(Comparator.comparingInt(Turn::inNamespace));
        turns.subList(0, Math.min(turns.size(), MOST_PER_ROUND)).forEach(turn -> send(turn.waiting(), now));
        return waitingPods.stream().map(this::due).min(Comparator.naturalOrder());
    }

    /** A pod that is unexplained for a while is still remembered, or one that flaps would escape the limit. */
    void forgetAllBut(Set<String> podUids) {
        told.keySet().retainAll(podUids);
        retries.keySet().retainAll(podUids);
    }

    private Instant due(WaitingPod waiting) {
        String uid = waiting.pod().getUid();
        LastEvent earlier = told.get(uid);
        Instant due = retries.getOrDefault(uid, earlier == null ? Instant.EPOCH : earlier.due(waiting.explanation()));
        Instant quiet = quietUntil.getOrDefault(uid, due);
        return quiet.isAfter(due) ? quiet : due;
    }

    private void send(WaitingPod waiting, Instant now) {
        String uid = waiting.pod().getUid();
        Explanation said = waiting.explanation();
        LastEvent earlier = told.get(uid);
        LastEvent next = earlier == null ? LastEvent.first(said, now) : earlier.then(said, now);
        if (writer.test(new EventSeries(
                waiting.pod(), said.reason().toString(), said.message(), next.count(), next.since(), now))) {
            told.put(uid, next);
            retries.remove(uid);
        } else {
            retries.put(uid, now.plus(AFTER_FAILURE));
        }
    }
}
