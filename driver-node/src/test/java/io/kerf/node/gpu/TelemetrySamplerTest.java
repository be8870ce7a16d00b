package io.kerf.node.gpu;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TelemetrySamplerTest {
    private static final Duration PERIOD = Duration.ofSeconds(5);

    @ParameterizedTest
    @CsvSource({"0, 5", "10, 5", "20, 10", "30, 15", "86400, 15"})
    void gpusAreReadTwiceForEachScrapeWithinBounds(int betweenScrapes, int betweenReadings) {
        Duration inspection = Duration.ofSeconds(betweenReadings);

        assertThat(TelemetrySampler.pause(PERIOD, Duration.ofSeconds(betweenScrapes)))
                .isStrictlyBetween(inspection.minus(PERIOD), inspection);
    }
}
