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
 * What the fleet can do for each distinct demand, recomputed no more often than the fleet's size allows. A new demand is computed at
 * once; the recomputing of old ones takes a tenth of the time at most. Used by one thread.
 */
public final class DemandCache<D, T> {
    /** New demands and stale ones each get this long in a round, so that neither kind keeps the other waiting. */
    private static final Duration ROUND = Duration.ofMillis(500);

    private static final int REST_PER_WORK = 9;

    private final InstantSource clock;
    private final Map<D, Cached<T>> answers = new HashMap<>();
    private Instant restUntil = Instant.EPOCH;

    private record Cached<T>(Optional<T> answer, long version) {}

    public DemandCache(InstantSource clock) {
        this.clock = clock;
    }

    /**
     * Computes for one round, the oldest answers first, and returns whether all are current.
     *
     * @param version grows whenever anything changes that the function reads
     */
    public boolean update(Set<D> demands, long version, Function<D, Optional<T>> function) {
        answers.keySet().retainAll(demands);
        List<D> fresh =
                demands.stream().filter(demand -> !answers.containsKey(demand)).toList();
        compute(fresh, version, function);

        Instant began = clock.instant();
        if (!began.isBefore(restUntil)) {
            List<D> stale = answers.entrySet().stream()
                    .filter(each -> each.getValue().version() != version)
                    .sorted(Comparator.comparingLong(each -> each.getValue().version()))
                    .map(Map.Entry::getKey)
                    .toList();
            compute(stale, version, function);
            Instant ended = clock.instant();
            restUntil = ended.plus(Duration.between(began, ended).multipliedBy(REST_PER_WORK));
        }
        return answers.size() == demands.size()
                && answers.values().stream().allMatch(each -> each.version() == version);
    }

    public Optional<T> of(D demand) {
        return Optional.ofNullable(answers.get(demand)).flatMap(Cached::answer);
    }

    private void compute(Collection<D> demands, long version, Function<D, Optional<T>> function) {
        Instant deadline = clock.instant().plus(ROUND);
        for (D demand : demands) {
            if (clock.instant().isBefore(deadline)) {
                answers.put(demand, new Cached<>(function.apply(demand), version));
            }
        }
    }
}
