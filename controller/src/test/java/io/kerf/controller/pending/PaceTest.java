package io.kerf.controller.pending;

import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.ObjectReferenceBuilder;
import io.kerf.controller.pending.PendingPodEvents.Waiter;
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
    private final PendingPodEvents teller = new PendingPodEvents(written::add);
    private Instant now = Instant.parse("2026-01-01T00:00:00Z");

    private static Waiter waiter(int pod, Explanation explanation) {
        return new Waiter(
                new ObjectReferenceBuilder()
                        .withNamespace("team")
                        .withName("pod-" + pod)
                        .withUid("uid-" + pod)
                        .build(),
                explanation);
    }

    private static PodDemand need(int number) {
        return new PodDemand(
                List.of(), new NodeConstraints(Map.of("need", "n" + number), List.of(), List.of(), Set.of()));
    }

    @Test
    void anUnchangedReasonIsRepeatedOnlyToKeepItsOneEventAlive() {
        for (int minute = 0; minute <= 60; minute++) {
            teller.tell(List.of(waiter(0, IN_USE)), now.plus(Duration.ofMinutes(minute)));
        }

        assertThat(written).map(EventSeries::count).containsExactly(1, 2, 3);
        assertThat(written)
                .map(event -> event.name())
                .containsOnly(written.getFirst().name());
        assertThat(written.getLast().first()).isEqualTo(now);
    }

    @Test
    void aNewReasonIsToldSoonButOneThatFlapsEverMoreSeldom() {
        teller.tell(List.of(waiter(0, IN_USE)), now);
        assertThat(teller.tell(List.of(waiter(0, FRAGMENTED)), now)).contains(now.plusSeconds(2));

        for (int second = 1; second < 3600; second++) {
            teller.tell(List.of(waiter(0, second % 2 == 0 ? FRAGMENTED : IN_USE)), now.plusSeconds(second));
        }
        assertThat(written).hasSizeBetween(15, 20);
        assertThat(written.stream().map(event -> event.name()).distinct()).hasSize(2);
    }

    @Test
    void aCrowdIsToldOverSeveralRoundsAndNewcomersGoFirst() {
        List<Waiter> crowd =
                IntStream.range(0, 60).mapToObj(pod -> waiter(pod, IN_USE)).toList();
        assertThat(teller.tell(crowd, now))
                .hasValueSatisfying(next -> assertThat(next).isBefore(now));
        assertThat(written).hasSize(PendingPodEvents.MOST_PER_ROUND);

        List<Waiter> later =
                IntStream.range(0, 60).mapToObj(pod -> waiter(pod, FRAGMENTED)).toList();
        teller.tell(later, now.plusSeconds(5));
        assertThat(written).map(event -> event.subject().getName()).hasSize(50).doesNotHaveDuplicates();
    }

    @Test
    void newFiguresDoNotDelayANewReason() {
        for (int second = 0; second < 100; second++) {
            teller.tell(
                    List.of(waiter(0, new Explanation(PendingReason.IN_USE, "free: " + second))),
                    now.plusSeconds(second));
        }
        teller.tell(List.of(waiter(0, FRAGMENTED)), now.plusSeconds(100));

        assertThat(written).hasSizeLessThan(9);
        assertThat(written.getLast().reason()).isEqualTo("GPUsFragmented");
    }

    @Test
    void neitherACrowdNorItsFailuresKeepAnotherNamespaceWaiting() {
        var limited =
                new PendingPodEvents(event -> !event.subject().getNamespace().equals("team") && written.add(event));
        List<Waiter> waiters = new ArrayList<>(
                IntStream.range(0, 100).mapToObj(pod -> waiter(pod, IN_USE)).toList());
        waiters.getLast().pod().setNamespace("other");
        limited.tell(waiters, now);

        assertThat(written).map(event -> event.subject().getName()).containsExactly("pod-99");
        assertThat(limited.tell(List.of(waiters.getFirst()), now)).contains(now.plus(PendingPodEvents.AFTER_FAILURE));
    }

    @Test
    void aNeedIsThoughtOfOnceUntilSomethingChanges() {
        var verdicts = new ExplanationCache(() -> now);
        List<PodDemand> thought = new ArrayList<>();
        for (long version : List.of(1L, 1L, 1L, 2L, 2L)) {
            assertThat(verdicts.update(Set.of(need(0)), version, need -> {
                        thought.add(need);
                        return Optional.of(IN_USE);
                    }))
                    .isTrue();
        }

        assertThat(thought).hasSize(2);
        assertThat(verdicts.of(need(0))).contains(IN_USE);
    }

    @Test
    void rethinkingABusyFleetTakesATenthOfTheTimeAndSkipsNoNeed() {
        var verdicts = new ExplanationCache(() -> now);
        Set<PodDemand> needs = IntStream.range(0, 50).mapToObj(PaceTest::need).collect(Collectors.toSet());
        List<PodDemand> thought = new ArrayList<>();
        Instant end = now.plusSeconds(600);
        for (long version = 0; now.isBefore(end); version++) {
            verdicts.update(needs, version, need -> {
                thought.add(need);
                now = now.plusMillis(100);
                return Optional.empty();
            });
            now = now.plusMillis(500);
        }

        List<PodDemand> rethought = thought.subList(needs.size(), thought.size());
        assertThat(rethought).hasSizeBetween(500, 605).containsAll(needs);
    }
}
