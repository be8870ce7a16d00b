package io.kerf.controller.webhook.policy;

import static io.kerf.controller.Fixtures.ALL_GATES;
import static io.kerf.controller.Fixtures.H100;
import static io.kerf.controller.Fixtures.NO_GATES;
import static io.kerf.controller.Fixtures.catalog;
import static io.kerf.controller.Fixtures.gpuClass;
import static io.kerf.controller.Fixtures.node;
import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.controller.gpuclass.Catalog;
import io.kerf.controller.gpuclass.HandWrittenClasses;
import io.kerf.controller.scheduler.Features;
import java.util.Map;
import org.junit.jupiter.api.Test;

class UnreviewedPodPolicyTest {
    private static final String WHOLE = "\"gpu.deckhouse.io/gpu\"";
    private static final String SHARE = "\"gpu.deckhouse.io/gpu-ts-percent\"";

    @Test
    void itListsTheResourcesThatTheSchedulerCannotServeByALimit() {
        assertThat(refused(ALL_GATES, HandWrittenClasses.NONE)).contains(SHARE).doesNotContain(WHOLE);
        assertThat(refused(NO_GATES, HandWrittenClasses.NONE)).contains(SHARE, WHOLE);
    }

    @Test
    void itLeavesTheResourceOfAHandWrittenClass() {
        var handWritten = new HandWrittenClasses(Map.of(), Map.of("gpu.deckhouse.io/gpu-ts-percent", "theirs"));

        assertThat(refused(ALL_GATES, handWritten)).doesNotContain(SHARE);
    }

    private static String refused(Features features, HandWrittenClasses handWritten) {
        Catalog catalog = catalog(features, node(H100, 1), gpuClass("gpu", "{offers: [Whole, TimeSlicing]}"));
        return new UnreviewedPodPolicy(catalog, handWritten)
                .spec()
                .getValidations()
                .getLast()
                .getExpression();
    }
}
