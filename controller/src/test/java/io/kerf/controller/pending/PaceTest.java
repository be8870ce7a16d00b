package io.kerf.controller.pending;

import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.ObjectReferenceBuilder;
import io.kerf.controller.pending.PendingPodEvents.WaitingPod;
import io.kerf.controller.scheduler.NodeConstraints;
import io.kerf.kube.runtime.EventSeries;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class PaceTest {
    private static final Explanation IN_USE = new Explanation(PendingReason.IN_USE, "in use");
    private static final Explanation FRAGMENTED = new Explanation(PendingReason.FRAGMENTED, "in pieces");

    private final List<EventSeries> written = new ArrayList<>();
    private final PendingPodEvents events = new PendingPodEvents(written::add);
    private Instant now = Instant.parse("2026-01-01T00:00:00Z");

    private static WaitingPod waiting(int pod, Explanation explanation) {
        return new WaitingPod(
                new ObjectReferenceBuilder()
                        .withNamespace("team")
                        .withName("pod-" + pod)
                        .withUid("uid-" + pod)
                        .build(),
                explanation);
    }

    private static PodDemand demand(int number) {
        return new PodDemand(
                List.of(), new NodeConstraints(Map.of("need", "n" + number), List.of(), List.of(), Set.of()));
    }

    @Test
    void anUnchangedReasonIsRepeatedOnlyToKeepItsOneEventAlive() {
        for (int minute = 0; minute <= 60; minute++) {
            events.send(List.of(waiting(0, IN_USE)), now.plus(Duration.ofMinutes(minute)));
        }

        assertThat(written).map(EventSeries::count).containsExactly(1, 2, 3);
        assertThat(written)
                .map(event -> event.name())
                .containsOnly(written.getFirst().name());
        assertThat(written.getLast().first()).isEqualTo(now);
    }

    @Test
    void aNewReasonIsToldSoonButOneThatFlapsEverMoreSeldom() {
        events.send(List.of(waiting(0, IN_USE)), now);
        assertThat(events.send(List.of(waiting(0, FRAGMENTED)), now)).contains(now.plusSeconds(2));

        for (int second = 1; second < 3600; second++) {
            events.send(List.of(waiting(0, second % 2 == 0 ? FRAGMENTED : IN_USE)), now.plusSeconds(second));
        }
        assertThat(written).hasSizeBetween(15, 20);
        assertThat(written.stream().map(event -> event.name()).distinct()).hasSize(2);
    }

    @Test
    void aCrowdIsToldOverSeveralRoundsAndNewcomersGoFirst() {
        List<WaitingPod> crowd =
                IntStream.range(0, 60).mapToObj(pod -> waiting(pod, IN_USE)).toList();
        assertThat(events.send(crowd, now))
                .hasValueSatisfying(next -> assertThat(next).isBefore(now));
        assertThat(written).hasSize(PendingPodEvents.MOST_PER_ROUND);

        List<WaitingPod> later =
                IntStream.range(0, 60).mapToObj(pod -> waiting(pod, FRAGMENTED)).toList();
        events.send(later, now.plusSeconds(5));
        assertThat(written).map(event -> event.subject().getName()).hasSize(50).doesNotHaveDuplicates();
    }

    @Test
    void newFiguresDoNotDelayANewReason() {
        for (int second = 0; second < 100; second++) {
            events.send(
                    List.of(waiting(0, new Explanation(PendingReason.IN_USE, "free: " + second))),
                    now.plusSeconds(second));
        }
        events.send(List.of(waiting(0, FRAGMENTED)), now.plusSeconds(100));

        assertThat(written).hasSizeLessThan(9);
        assertThat(written.getLast().reason()).isEqualTo("GPUsFragmented");
    }

    @Test
    void neitherACrowdNorItsFailuresKeepAnotherNamespaceWaiting() {
        var limited =
                new PendingPodEvents(event -> !event.subject().getNamespace().equals("team") && written.add(event));
        List<WaitingPod> waitingPods = new ArrayList<>(
                IntStream.range(0, 100).mapToObj(pod -> waiting(pod, IN_USE)).toList());
        waitingPods.getLast().pod().setNamespace("other");
        limited.send(waitingPods, now);

        assertThat(written).map(event -> event.subject().getName()).containsExactly("pod-99");
        assertThat(limited.send(List.of(waitingPods.getFirst()), now))
                .contains(now.plus(PendingPodEvents.AFTER_FAILURE));
    }

    @Test
    void aNeedIsThoughtOfOnceUntilSomethingChanges() {
        var explanations = new DemandCache<PodDemand, Explanation>(() -> now);
        List<PodDemand> thought = new ArrayList<>();
        for (long version : List.of(1L, 1L, 1L, 2L, 2L)) {
            assertThat(explanations.update(Set.of(demand(0)), version, demand -> {
                        thought.add(demand);
                        return Optional.of(IN_USE);
                    }))
                    .isTrue();
        }

        assertThat(thought).hasSize(2);
        assertThat(explanations.of(demand(0))).contains(IN_USE);
    }

    @Test
    void rethinkingABusyFleetTakesATenthOfTheTimeAndSkipsNoNeed() {
        var explanations = new DemandCache<PodDemand, Explanation>(() -> now);
        Set<PodDemand> demands =
                IntStream.range(0, 50).mapToObj(PaceTest::demand).collect(Collectors.toSet());
        List<PodDemand> thought = new ArrayList<>();
        Instant end = now.plusSeconds(600);
        for (long version = 0; now.isBefore(end); version++) {
            explanations.update(demands, version, demand -> {
                thought.add(demand);
                now = now.plusMillis(100);
                return Optional.empty();
            });
            now = now.plusMillis(500);
        }

        List<PodDemand> rethought = thought.subList(demands.size(), thought.size());
        assertThat(rethought).hasSizeBetween(500, 605).containsAll(demands);
    }

    @Test
    void aStreamOfNewDemandsKeepsNoAnswerStale() {
        var versions = new DemandCache<Integer, Long>(() -> now);
        versions.update(Set.of(0), 0, _ -> Optional.of(0L));
        versions.update(Set.of(0, 1, 2), 1, _ -> {
            now = now.plusSeconds(1);
            return Optional.of(1L);
        });

        assertThat(versions.of(0)).contains(1L);
    }

    @Test
    void aPodThatSoonGetsAPartitionableNodeHearsNothing() {
        var held = new Explanation(PendingReason.NOT_PARTITIONABLE, "in turn");
        Instant due = now.plus(PendingPodEvents.FOR_A_PARTITIONABLE_NODE);
        assertThat(events.send(List.of(waiting(0, held), waiting(1, held)), now))
                .contains(due);
        events.send(List.of(waiting(1, held)), now.plusSeconds(1));
        events.send(List.of(waiting(0, held), waiting(1, held)), due);

        assertThat(written).map(event -> event.subject().getName()).containsExactly("pod-1");
    }
}
