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
 * The explanation of each distinct demand, recomputed no more often than the fleet's size allows. A new demand is explained at
 * once; the recomputing of old ones takes a tenth of the time at most. Used by one thread.
 */
final class ExplanationCache {
    /** After this long a round stops computing, so that those who have their answer are told. */
    private static final Duration ROUND = Duration.ofMillis(500);

    private static final int REST_PER_WORK = 9;

    private final InstantSource clock;
    private final Map<PodDemand, Cached> explanations = new HashMap<>();
    private Instant restUntil = Instant.EPOCH;

    private record Cached(Optional<Explanation> explanation, long version) {}

    ExplanationCache(InstantSource clock) {
        this.clock = clock;
    }

    /**
     * Computes for one round, the oldest explanations first, and returns whether all are current.
     *
     * @param version grows whenever anything changes that the explainer reads
     */
    boolean update(Set<PodDemand> demands, long version, Function<PodDemand, Optional<Explanation>> explainer) {
        explanations.keySet().retainAll(demands);
        Instant deadline = clock.instant().plus(ROUND);
        List<PodDemand> fresh = demands.stream()
                .filter(demand -> !explanations.containsKey(demand))
                .toList();
        compute(fresh, version, explainer, deadline);

        Instant began = clock.instant();
        if (!began.isBefore(restUntil)) {
            List<PodDemand> stale = explanations.entrySet().stream()
                    .filter(each -> each.getValue().version() != version)
                    .sorted(Comparator.comparingLong(each -> each.getValue().version()))
                    .map(Map.Entry::getKey)
                    .toList();
            compute(stale, version, explainer, deadline);
            Instant ended = clock.instant();
            restUntil = ended.plus(Duration.between(began, ended).multipliedBy(REST_PER_WORK));
        }
        return explanations.size() == demands.size()
                && explanations.values().stream().allMatch(each -> each.version() == version);
    }

    Optional<Explanation> of(PodDemand demand) {
        return Optional.ofNullable(explanations.get(demand)).flatMap(Cached::explanation);
    }

    private void compute(
            Collection<PodDemand> demands,
            long version,
            Function<PodDemand, Optional<Explanation>> explainer,
            Instant deadline) {
        for (PodDemand demand : demands) {
            if (clock.instant().isBefore(deadline)) {
                explanations.put(demand, new Cached(explainer.apply(demand), version));
            }
        }
    }
}
