package io.kerf.controller.eviction;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.time.Instant;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class EvictionBudgetTest {
    private Instant now = Instant.EPOCH;
    private final EvictionBudget budget = new EvictionBudget(() -> now);

    private long evictedOf(int pods) {
        return IntStream.range(0, pods).filter(_ -> budget.spendOn(() -> true)).count();
    }

    @Test
    void aBurstIsFollowedByASteadyRate() {
        assertThat(evictedOf(1000)).isEqualTo(EvictionBudget.BURST);
        now = now.plus(EvictionBudget.PER_POD.multipliedBy(3));
        assertThat(evictedOf(1000)).isEqualTo(3);
        now = now.plus(Duration.ofDays(1));
        assertThat(evictedOf(1000)).isEqualTo(EvictionBudget.BURST);
    }

    @Test
    void refusalsCostNothing() {
        IntStream.range(0, 1000).forEach(_ -> budget.spendOn(() -> false));
        assertThat(evictedOf(1000)).isEqualTo(EvictionBudget.BURST);
    }
}
