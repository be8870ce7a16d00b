package io.kerf.controller.admission.pod;

import static io.kerf.controller.Fixtures.NO_GATES;
import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.controller.scheduler.Features;
import io.kerf.controller.scheduler.Features.Gate;
import java.util.EnumSet;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;

/** Pods that come again after another step of admission has changed them. */
class ReinvocationTest extends PodReviews {
    @ParameterizedTest
    @CsvSource({"~gpu, 2", "~gpu-1g10gb, 7", "~gpu-ts-percent, 30", "~third, 1"})
    void aPodThatComesAgainWithANewInitContainerEndsAsIfItHadHadItAllAlong(String resource, int quantity) {
        pool = SHARING;
        features = new Features(34, 3, EnumSet.complementOf(EnumSet.of(Gate.EXTENDED_RESOURCE)));
        String main = "resourceClaims: [{name: nic, resourceClaimName: nic}]\n"
                + asking("%s: '%d'".formatted(resource, quantity));
        String init =
                "initContainers: [{name: init, resources: {limits: {%s: '1'}, requests: {}}}]\n".formatted(resource);
        JsonNode again = mutated(main);
        again.withObject("/spec").set("initContainers", pod(init).at("/spec/initContainers"));

        assertThat(mutated(again)).isEqualTo(mutated(init + main));
    }

    @Test
    void aDefaultThatIsSetBesideTheClaimChangesNothing() {
        features = NO_GATES;
        JsonNode swapped = mutated(asking("~gpu: '2'"));
        JsonNode defaulted = swapped.deepCopy();
        defaulted.withObject("/spec/containers/0/resources/limits").put("gpu.deckhouse.io/gpu", "1");

        assertThat(mutated(defaulted)).isEqualTo(swapped);
    }
}
