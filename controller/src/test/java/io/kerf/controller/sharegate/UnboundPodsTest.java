package io.kerf.controller.sharegate;

import static java.time.Instant.EPOCH;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.Set;
import org.junit.jupiter.api.Test;

class UnboundPodsTest {
    private static final Set<String> SHARE = Set.of("share");

    private final UnboundPods pods = new UnboundPods();

    @Test
    void aWatchThatLacksThePodItselfProvesNothing() {
        assertThat(pods.areExactly(SHARE, EPOCH)).isFalse();

        pods.add("share");
        assertThat(pods.areExactly(SHARE, EPOCH)).isTrue();
    }

    @Test
    void anotherPodCountsUntilItsClaimMustHaveBeenSeen() {
        pods.add("share");
        pods.add("other");
        assertThat(pods.areExactly(SHARE, EPOCH)).isFalse();

        pods.remove("other", EPOCH);
        pods.remove("wants-no-device", EPOCH.plusMillis(500));

        assertThat(pods.areExactly(SHARE, EPOCH.plusMillis(999))).isFalse();
        assertThat(pods.areExactly(SHARE, EPOCH.plusSeconds(1))).isTrue();
    }
}
