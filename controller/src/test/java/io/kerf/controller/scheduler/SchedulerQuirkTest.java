package io.kerf.controller.scheduler;

import static io.kerf.controller.Fixtures.version;
import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class SchedulerQuirkTest {
    @ParameterizedTest
    @EnumSource
    void aReleaseThatKerfDoesNotKnowIsTreatedAsTheNewestThatItDoes(SchedulerQuirk quirk) {
        boolean newest = version(38, 0).has(quirk);
        for (int minor : new int[] {38, 39, 45, 100}) {
            for (int patch : new int[] {0, 1, 20}) {
                assertThat(version(minor, patch).has(quirk))
                        .as("1.%d.%d", minor, patch)
                        .isEqualTo(newest);
            }
        }
    }
}
