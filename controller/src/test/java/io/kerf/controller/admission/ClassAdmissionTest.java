package io.kerf.controller.admission;

import static io.kerf.controller.Fixtures.ALL_GATES;
import static io.kerf.controller.Fixtures.H100;
import static io.kerf.controller.Fixtures.catalog;
import static io.kerf.controller.Fixtures.gpuClass;
import static io.kerf.controller.Fixtures.node;
import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.controller.webhook.Verdict;
import io.kerf.kube.v1alpha1.GPUClass;
import java.util.List;
import org.junit.jupiter.api.Test;

class ClassAdmissionTest {
    private final GPUClass newer = gpuClass("h100-mps-percent", "{sharing: {strategy: MPS}}");

    @Test
    void anEditMayNotTakeTheNameOfANewerClass() {
        assertThat(((Verdict.Denied) edit("{offers: [Whole, MPS]}")).message())
                .contains("GPUClass h100-mps-percent would lose the name");
        assertThat(edit("{offers: [Whole, TimeSlicing]}")).isEqualTo(Verdict.allow(List.of()));
    }

    private Verdict edit(String spec) {
        GPUClass edited = gpuClass("h100", spec);
        return new ClassAdmission(
                        catalog(ALL_GATES, node(H100, 1), gpuClass("h100", "{}"), newer),
                        catalog(ALL_GATES, node(H100, 1), edited, newer))
                .decide(edited);
    }
}
