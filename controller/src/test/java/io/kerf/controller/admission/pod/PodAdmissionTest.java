package io.kerf.controller.admission.pod;

import static io.kerf.controller.Fixtures.NO_GATES;
import static io.kerf.controller.Fixtures.T4;
import static io.kerf.controller.Fixtures.node;
import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.controller.admission.AdmissionResponse;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What a pod is refused for, warned of, and left alone with. */
class PodAdmissionTest extends PodReviews {
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        ~h100: '1'             | no GPUClass offers "h100"; valid names: gpu, gpu-1g10gb, gpu-1g10gb-me,
        ~gpu-5g50gb: '1'       | no GPU of GPUClass gpu has the profile 5g.50gb; valid names: gpu, gpu-1g10gb,
        ~gpu: 500m             | container "main": gpu.deckhouse.io/gpu is 0.5, but must be a whole number
        ~gpu: '-1'             | must be a whole number
        ~gpu: '3'              | no node has more than 2; ask for 1 to 2
        ~gpu-1g10gb: '15'      | no node has more than 14
        ~gpu: 1E               | far more than any node has
        """)
    void badInputIsRefusedWithItsCause(String limits, String message) {
        assertThat(denial(asking(limits))).contains(message);
    }

    @Test
    void theRulesOfExtendedResourcesStillHold() {
        assertThat(denial("containers: [{name: a, resources: {requests: {~gpu: '1'}}}]"))
                .contains("put it in resources.limits");
        assertThat(denial("containers: [{name: a, resources: {requests: {~gpu: '1'}, limits: {~gpu: '2'}}}]"))
                .contains("make them equal");
    }

    @Test
    void aPodThatNamesItsNodeCouldNeverBeAllocated() {
        assertThat(denial("nodeName: node-1\n" + asking("~gpu: '1'"))).contains("nodeSelector");
    }

    @Test
    void aProfileSpeltOtherwiseIsRenamedAndAZeroStays() {
        assertThat(mutated(asking("~gpu-1g.10GB: '1', ~gpu: '0'")))
                .isEqualTo(pod(asking("~gpu-1g10gb: '1', ~gpu: '0'")));
    }

    @Test
    void aPodMayComeBeforeItsNode() {
        fleet = node(T4, 1);
        assertThat(warnings(asking("~gpu-1g10gb: '1'")))
                .singleElement()
                .asString()
                .contains("no node offers");

        assertThat(decide(asking("~gpu-1g10gb: '1'")).templates())
                .as("for want of a DeviceClass")
                .hasSize(1);

        fleet = List.of();
        assertThat(warnings(asking("~gpu: '8'"))).singleElement().asString().contains("no node offers");
        assertThat(denial(asking("~gpu: '33'"))).contains("at most 32 devices");
    }

    @Test
    void aPartitionThatNoGateAllowsNamesTheGate() {
        features = NO_GATES;

        assertThat(warnings(asking("~gpu-1g10gb: '1'")))
                .singleElement()
                .asString()
                .contains("DRAPartitionableDevices");
    }

    @Test
    void severalPartitionsEarnAWarningOnlyInOneContainer() {
        assertThat(warnings(asking("~gpu-1g10gb: '1', ~gpu-2g20gb: '1'")))
                .singleElement()
                .asString()
                .contains("\"main\"", "NCCL");
        assertThat(warnings("""
            containers:
              - {name: a, resources: {limits: {~gpu-1g10gb: '1'}}}
              - {name: b, resources: {limits: {~gpu-1g10gb: '1'}}}
            """)).isEmpty();
    }

    @Test
    void theResourceOfAHandWrittenClassIsLeftAlone() {
        assertThat(decide(asking("~theirs: '1'")).response()).isEqualTo(AdmissionResponse.allow());
    }

    @Test
    void theImplicitNameOfAClassIsHeldToTheSameRules() {
        assertThat(denial(asking("deviceclass.resource.kubernetes.io/gpu-1g10gb: '30'")))
                .contains("no node has more than 14");
        assertThat(decide(asking("deviceclass.resource.kubernetes.io/nic: '30'"))
                        .response())
                .isEqualTo(AdmissionResponse.allow());
    }
}
