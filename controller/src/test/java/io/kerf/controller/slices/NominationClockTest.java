package io.kerf.controller.slices;

import static io.kerf.controller.Fixtures.T4;
import static io.kerf.controller.Fixtures.node;
import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.controller.Snapshots;
import io.kerf.controller.snapshot.AllocatedClaim;
import io.kerf.controller.snapshot.NodeSnapshot;
import java.time.Duration;
import java.time.Instant;
import java.util.Set;
import org.junit.jupiter.api.Test;

class NominationClockTest {
    private static final NodeSnapshot IDLE = Snapshots.snapshot(node(T4, 1));
    private static final Instant NOW = Instant.EPOCH;
    private static final NominationClock NOMINATED = NominationClock.EMPTY.after(IDLE, Set.of("pod"), NOW);

    @Test
    void aPodIsInFlightForNoLongerThanABindingTakes() {
        assertThat(NOMINATED.untilNextEnds(NOW)).contains(Duration.ofMinutes(10));

        Instant late = NOW.plus(Duration.ofMinutes(10));
        assertThat(NOMINATED
                        .after(IDLE, Set.of("pod"), late)
                        .after(IDLE, Set.of("pod"), late)
                        .untilNextEnds(late))
                .isEmpty();
    }

    @Test
    void itCountsForASecondMoreUnlessItsClaimHasAppeared() {
        NominationClock bound = NOMINATED.after(IDLE, Set.of(), NOW);
        assertThat(bound.untilNextEnds(NOW)).contains(Duration.ofSeconds(1));
        assertThat(bound.after(IDLE, Set.of(), NOW.plusSeconds(1))).isEqualTo(NominationClock.EMPTY);

        NodeSnapshot allocated = IDLE.with(AllocatedClaim.of(Snapshots.claim("""
            metadata: {namespace: team, name: claim, uid: claim}
            status:
              reservedFor: [{resource: pods, name: pod, uid: pod}]
              allocation: {devices: {results: [{request: gpu, driver: gpu.deckhouse.io, device: gpu-0000-01-00-0}]}}
            """)));
        assertThat(NOMINATED.after(allocated, Set.of("pod"), NOW)).isEqualTo(NominationClock.EMPTY);
    }
}
