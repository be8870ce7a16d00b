package io.kerf.doctor.check;

import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.EventBuilder;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ProbePodTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            FailedPrepareDynamicResources | NodePrepareResources failed for ResourceClaim a: no answer | true
            FailedPrepareDynamicResources | fetch ResourceClaim a: resourceclaims "a" is forbidden     | false
            Failed                        |                                                            | true
            FailedScheduling              | 0/1 nodes are available                                    | false
            """)
    void onlyTheNodesOwnFailureEndsTheWait(String reason, String message, boolean ends) {
        var event = new EventBuilder().withReason(reason).withMessage(message).build();

        assertThat(ProbePod.isFailure(event)).isEqualTo(ends);
    }
}
