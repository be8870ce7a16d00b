package io.kerf.controller.admission.pod;

import static io.kerf.controller.Fixtures.H100;
import static io.kerf.controller.Fixtures.NO_GATES;
import static io.kerf.controller.Fixtures.node;
import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.LimitRangeItem;
import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import io.kerf.controller.admission.AdmissionResponse;
import io.kerf.controller.admission.Patches;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;

class LimitRangesTest extends PodReviews {
    private static final String TWO_SHARES = """
        containers:
          - {name: a, resources: {limits: {~gpu-ts-percent: '30'}}}
          - {name: b, resources: {limits: {~gpu-ts-percent: '40'}}}
        """;

    @Test
    void underAMaximumAContainerKeepsALimitOfZeroBesideItsClaim() {
        features = NO_GATES;
        limit("type: Container, max: {~gpu: 2}");

        JsonNode pod = mutated(asking("~gpu: '2'"));

        assertThat(pod.at("/spec/containers/0/resources"))
                .isEqualTo(pod("{limits: {~gpu: '0'}, requests: {~gpu: '0'}, claims: [{name: gpu-0}]}")
                        .path("spec"));
        assertThat(mutated(pod)).as("reviewed again").isEqualTo(pod);

        JsonNode applied = pod.deepCopy();
        applied.withObject("/spec/containers/0/resources/limits").put("gpu.deckhouse.io/gpu", "2");
        assertThat(Patches.changed(applied, new PodUpdateAdmission(offered(), Tolerations.NONE).decide(pod, applied)))
                .as("applied again")
                .isEqualTo(pod);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        type: Container, max: {~gpu-ts-percent: 39} | at most 39 of gpu.deckhouse.io/gpu-ts-percent for each Container, but the limit is 40
        type: Pod, max: {~gpu-ts-percent: 69}       | for each Pod, but the limit is 70
        type: Container, min: {~gpu-ts-percent: 10} | remove the min
        """)
    void kerfHoldsTheClaimsToTheRange(String item, String message) {
        pool = SHARING;
        limit(item);

        assertThat(denial(TWO_SHARES)).contains(message);
    }

    @Test
    void aLimitThatCanStayIsLeftToTheApiServer() {
        fleet = node(H100, 8);
        limit("type: Container, min: {~gpu: 1}");

        assertThat(decide(asking("~gpu: '6'")).response()).isEqualTo(AdmissionResponse.allow());
    }

    private void limit(String item) {
        limitRanges = new LimitRanges(List.of(
                new KubernetesSerialization().convertValue(pod("{" + item + "}").path("spec"), LimitRangeItem.class)));
    }
}
