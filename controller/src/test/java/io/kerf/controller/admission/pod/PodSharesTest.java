package io.kerf.controller.admission.pod;

import static io.kerf.controller.Fixtures.H100;
import static io.kerf.controller.Fixtures.NO_GATES;
import static io.kerf.controller.Fixtures.node;
import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Pods that ask for shares. */
class PodSharesTest extends PodReviews {
    @Test
    void eachContainerGetsAShareOfItsOwnAndAnInitContainerBorrowsOneOfItsSize() {
        pool = SHARING;
        String pod = """
            initContainers: [{name: init, resources: {limits: {~gpu-mps-percent: '30'}}}]
            containers:
              - {name: a, resources: {limits: {~gpu-mps-percent: '30'}}}
              - {name: b, resources: {limits: {~gpu-mps-percent: '50'}}}
              - {name: c, resources: {limits: {~third: '1'}}}
            """;

        assertThat(mutated(pod).findValuesAsString("resourceClaimTemplateName"))
                .containsExactly(
                        "kerf.gpu-mps-percent.50-percent", "kerf.gpu-mps-percent.30-percent", "kerf.third.33-percent");
        assertThat(requests(decide(pod)))
                .map(request -> request.getExactly()
                        .getCapacity()
                        .getRequests()
                        .get("sharePercent")
                        .toString())
                .containsExactly("50", "30", "33");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        ~gpu-mps-percent: '0'                                   | must be 1 to 100
        ~gpu-1g.10gb-ts-percent: '101'                          | must be 1 to 100
        ~third: '2'                                             | one share of a class
        ~gpu-mps-percent: '10', ~gpu-ts-percent: '10'           | cannot go with gpu.deckhouse.io/gpu-ts-percent
        ~gpu-mps-percent: '10', ~gpu-1g10gb-mps-percent: '10'   | talks to one MPS daemon
        """)
    void aShareThatCannotWorkIsRefused(String limits, String message) {
        pool = SHARING;

        assertThat(denial(asking(limits))).contains(message);
    }

    @Test
    void sharesAreHeldToWhatANodeHasAndToAShortSearch() {
        pool = SHARING;
        assertThat(denial(sharing(3, 60, "")))
                .contains("3 of gpu.deckhouse.io/gpu-mps-percent at 60 percent", "do not fit");
        assertThat(denial(sharing(20, 10, ""))).contains("every other pod would wait");
        assertThat(denial(sharing(3, 10, "~gpu-1g10gb: '10'"))).contains("every other pod would wait");

        fleet = node(H100, 8);
        assertThat(warnings("""
            containers:
              - {name: a, resources: {limits: {~gpu-1g10gb-mps-percent: '50'}}}
              - {name: b, resources: {limits: {~gpu-1g10gb-mps-percent: '30'}}}
              - {name: c, resources: {limits: {~gpu-1g10gb-mps-percent: '20'}}}
            """)).isEmpty();
    }

    @Test
    void anInitContainersShareOfAnotherSizeIsHeldThroughout() {
        pool = SHARING;

        assertThat(warnings("initContainers: [{name: i, resources: {limits: {~gpu-mps-percent: '90'}}}]\n"
                        + sharing(1, 50, "")))
                .singleElement()
                .asString()
                .contains("whole life");
    }

    @Test
    void aShareWithoutItsGatesNamesThem() {
        pool = SHARING;
        features = NO_GATES;

        assertThat(denial(asking("~gpu-ts-percent: '10'")))
                .contains("DRAConsumableCapacity and DRADeviceBindingConditions");
    }

    private static String sharing(int containers, int percent, String otherLimits) {
        return "containers:\n"
                + "  - {name: c, resources: {limits: {~gpu-mps-percent: '%d'}}}\n"
                        .formatted(percent)
                        .repeat(containers) + "  - {name: other, resources: {limits: {%s}}}\n".formatted(otherLimits);
    }
}
