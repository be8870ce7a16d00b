package io.kerf.controller.admission.pod;

import static io.kerf.controller.Fixtures.ALL_GATES;
import static io.kerf.controller.Fixtures.H100;
import static io.kerf.controller.Fixtures.catalog;
import static io.kerf.controller.Fixtures.gpuClass;
import static io.kerf.controller.Fixtures.node;
import static io.kerf.controller.Fixtures.yaml;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.kerf.controller.admission.AdmissionResponse;
import io.kerf.controller.admission.AdmissionResponse.PatchOperation;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TolerationsTest {
    private static final Tolerations GIVEN = Tolerations.parse("""
        [{"key": "gpu", "operator": "Exists", "effect": "NoSchedule"}]""");

    @Test
    void theyFollowThePodsOwnAndAreAddedOnce() {
        PatchOperation change =
                changes("[{key: spot}, {operator: Exists, effect: NoExecute}]").getFirst();

        assertThat(change.path()).isEqualTo("/spec/tolerations");
        assertThat(change.value()).map(each -> each.path("key").asString("")).containsExactly("spot", "", "gpu");
        assertThat(changes(change.value().toString())).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "{key: gpu, value: team-a}",
                "{key: gpu, operator: Exists, effect: PreferNoSchedule}",
                "{operator: Exists}",
                "{operator: Exists, effect: NoSchedule}"
            })
    void aPodThatHasSpokenOfTheKeyIsLeftAlone(String own) {
        assertThat(changes("[" + own + "]")).isEmpty();
    }

    @Test
    void aLimitOfZeroEarnsNone() {
        assertThat(changedFor(1)).contains("/spec/tolerations");
        assertThat(changedFor(0)).doesNotContain("/spec/tolerations");
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "[", "{}", "[1]", "[{\"operator\": \"Exists\"}]"})
    void anythingButAnArrayOfKeyedOnesIsRefused(String json) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Tolerations.parse(json))
                .withMessageStartingWith("tolerations must be");
    }

    private static List<PatchOperation> changes(String own) {
        return GIVEN.patchFor(yaml("spec: {tolerations: %s}".formatted(own)));
    }

    private static List<String> changedFor(int gpus) {
        var catalog = catalog(ALL_GATES, node(H100, 1), gpuClass("gpu", "{}"));
        AdmissionResponse response = new PodAdmission(catalog, List.of(), LimitRanges.NONE, _ -> false, true, GIVEN)
                .decide(yaml("spec: {containers: [{resources: {limits: {gpu.deckhouse.io/gpu: %d}}}]}".formatted(gpus)))
                .response();
        return ((AdmissionResponse.Allowed) response)
                .patch().stream().map(PatchOperation::path).toList();
    }
}
