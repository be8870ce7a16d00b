package io.kerf.controller.pending;

import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;

/**
 * The explanation of each distinct need, rethought no more often than the fleet's size allows. A new need is explained at
 * once; the rethinking of old ones takes a tenth of the time at most. Used by one thread.
 */
final class ExplanationCache {
    /** After this long a round stops thinking, so that those who have their answer are told. */
    private static final Duration ROUND = Duration.ofMillis(500);

    private static final int REST_PER_WORK = 9;

    private final InstantSource clock;
    private final Map<PodDemand, Verdict> verdicts = new HashMap<>();
    private Instant restUntil = Instant.EPOCH;

    private record Verdict(Optional<Explanation> explanation, long version) {}

    ExplanationCache(InstantSource clock) {
        this.clock = clock;
    }

    /**
     * Thinks for one round, the oldest verdicts first, and returns whether all are current.
     *
     * @param version grows whenever anything changes that the explainer reads
     */
    boolean update(Set<PodDemand> needs, long version, Function<PodDemand, Optional<Explanation>> explainer) {
        verdicts.keySet().retainAll(needs);
        Instant deadline = clock.instant().plus(ROUND);
        List<PodDemand> fresh =
                needs.stream().filter(need -> !verdicts.containsKey(need)).toList();
        think(fresh, version, explainer, deadline);

        Instant began = clock.instant();
        if (!began.isBefore(restUntil)) {
            List<PodDemand> stale = verdicts.entrySet().stream()
                    .filter(each -> each.getValue().version() != version)
                    .sorted(Comparator.comparingLong(each -> each.getValue().version()))
                    .map(Map.Entry::getKey)
                    .toList();
            think(stale, version, explainer, deadline);
            Instant ended = clock.instant();
            restUntil = ended.plus(Duration.between(began, ended).multipliedBy(REST_PER_WORK));
        }
        return verdicts.size() == needs.size()
                && verdicts.values().stream().allMatch(each -> each.version() == version);
    }

    Optional<Explanation> of(PodDemand need) {
        return Optional.ofNullable(verdicts.get(need)).flatMap(Verdict::explanation);
    }

    private void think(
            Collection<PodDemand> needs,
            long version,
            Function<PodDemand, Optional<Explanation>> explainer,
            Instant deadline) {
        for (PodDemand need : needs) {
            if (clock.instant().isBefore(deadline)) {
                verdicts.put(need, new Verdict(explainer.apply(need), version));
            }
        }
    }
}
