package io.kerf.controller.scheduler;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Set;
import org.junit.jupiter.api.Test;

class FeatureProbeTest {
    @Test
    void theVersionIsReadThroughAProvidersSuffixAndAnEmulation() {
        assertThat(FeatureProbe.features("{\"gitVersion\": \"v1.34.3-eks-1\", \"minor\": \"34+\"}", Set.of()))
                .isEqualTo(new Features(34, 3, Set.of()));
        assertThat(FeatureProbe.features("{\"gitVersion\": \"v1.35.1\", \"emulationMinor\": \"34\"}", Set.of())
                        .minor())
                .isEqualTo(34);
    }
}
