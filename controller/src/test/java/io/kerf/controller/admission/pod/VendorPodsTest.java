package io.kerf.controller.admission.pod;

import static io.kerf.controller.Fixtures.ALL_GATES;
import static io.kerf.controller.Fixtures.H100;
import static io.kerf.controller.Fixtures.NO_GATES;
import static io.kerf.controller.Fixtures.NVIDIA;
import static io.kerf.controller.Fixtures.gpuClass;
import static io.kerf.controller.Fixtures.node;
import static io.kerf.controller.Fixtures.yaml;
import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.controller.Fixtures;
import io.kerf.controller.admission.AdmissionResponse;
import io.kerf.controller.admission.pod.PodAdmission.Decision;
import io.kerf.controller.gpuclass.Catalog;
import io.kerf.controller.scheduler.Features;
import io.kerf.controller.snapshot.Gpu;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

class VendorPodsTest {
    private static final AdmissionResponse SILENCE = AdmissionResponse.allow();
    private static final String BORROWING =
            "initContainers: [{resources: {limits: {nvidia.com/gpu: 1}}}], " + asking("nvidia.com/gpu: 1");

    private Features features = ALL_GATES;
    private List<Gpu> fleet = node(H100, 8);
    private Map<String, String> rivals = Map.of();

    @Nested
    class InANamespaceThatOptedIn {
        @Test
        void aSmallRequestKeepsItsLimit() {
            Decision decision = decide(asking("nvidia.com/gpu: '1'"), true);

            assertThat(decision.templates()).isEmpty();
            assertThat(limits(decision)).containsExactly("nvidia.com/gpu");
        }

        @Test
        void withoutTheGateOrTheNameTheLimitBecomesAClaim() {
            rivals = Map.of("nvidia.com/gpu", "gpu.nvidia.com");
            assertThat(templates(decide(asking("nvidia.com/gpu: 2"), true))).containsExactly("kerf.nvidia.gpu.x2");

            features = NO_GATES;
            Decision decision = decide(asking("nvidia.com/mig-1g.10gb.me: 1, nvidia.com/hostdev: 1"), true);
            assertThat(templates(decision)).containsExactly("kerf.nvidia.gpu-1g10gb-me.x1");
            assertThat(limits(decision)).containsExactly("nvidia.com/hostdev");
        }

        @Test
        void anInitContainerBorrowsAndALargeRequestIsHeldToWindows() {
            assertThat(templates(decide(BORROWING, true))).containsExactly("kerf.nvidia.gpu.x1");
            assertThat(templates(decide(asking("nvidia.com/gpu: 8"), true)))
                    .containsExactly("kerf.nvidia.gpu.x8-in-pairs");
        }

        @Test
        void aLimitOfZeroStays() {
            assertThat(decide(asking("nvidia.com/gpu: 0, nvidia.com/mig-9g.1gb: 0"), true)
                            .response())
                    .isEqualTo(SILENCE);
        }

        @Test
        void aProfileIsRespeltAndAnUnknownOneRefused() {
            assertThat(limits(decide(asking("nvidia.com/mig-1g.10GB: 1"), true)))
                    .containsExactly("nvidia.com/mig-1g.10gb");
            assertThat(decide(asking("nvidia.com/mig-1g.10gb.shared: 1"), true)
                            .response()
                            .toString())
                    .contains("is unknown", "valid names: nvidia.com/gpu, nvidia.com/mig-1g.10gb,");
        }
    }

    @Nested
    class Elsewhere {
        @Test
        void onlyKerfsOwnNamesAreRewritten() {
            features = NO_GATES;
            Decision decision = decide(asking("nvidia.com/gpu: 1, gpu.deckhouse.io/gpu: 1"), false);

            assertThat(templates(decision)).containsExactly("kerf.gpu.x1");
            assertThat(limits(decision)).containsExactly("nvidia.com/gpu");
        }

        @Test
        void whatAnotherPluginMayServePassesInSilence() {
            for (String limit : List.of("gpu: 1", "gpu: 40", "gpu: 0.5", "gpu: 0", "mig-9g.1gb: 20")) {
                assertThat(check(asking("nvidia.com/" + limit))).as(limit).isEqualTo(SILENCE);
            }
        }

        @Test
        void aPodIsWarnedOfWhatARewriteWouldSpare() {
            assertThat(warnings(BORROWING)).singleElement().asString().contains("takes 2 of nvidia.com/gpu, not 1");
            assertThat(warnings(asking("nvidia.com/gpu: 8")))
                    .singleElement()
                    .asString()
                    .contains("hold up", "gpu.deckhouse.io/vendor-names=true");
        }

        @Test
        void aSearchThatWouldTimeOutIsRefusedUnlessThePodMayNeverMeetKerfsNodes() {
            String many = asking("nvidia.com/mig-1g.10gb: 14");

            assertThat(check(many)).isInstanceOf(AdmissionResponse.Denied.class);
            assertThat(warnings("nodeSelector: {pool: old}, " + many)).hasSize(1);
            assertThat(check("nodeName: old-1, " + many)).isEqualTo(SILENCE);
            features = NO_GATES;
            assertThat(check(many)).isEqualTo(SILENCE);
            features = ALL_GATES;
            fleet = List.of();
            assertThat(check(many)).isEqualTo(SILENCE);
        }

        @Test
        void aPodThatHasClaimsForItsLimitsIsNotJudgedByThem() {
            assertThat(
                            check(
                                    "resourceClaims: [{name: gpu-0, resourceClaimTemplateName: kerf.nvidia.gpu.x8-in-pairs}], containers: [{resources: {limits: {nvidia.com/gpu: 0}, claims: [{name: gpu-0}]}}]"))
                    .isEqualTo(SILENCE);
        }

        private AdmissionResponse check(String spec) {
            return new VendorLimitAdmission(catalog(), List.of(), _ -> false).decide(PodSummary.parse(pod(spec)));
        }

        private List<String> warnings(String spec) {
            return ((AdmissionResponse.Allowed) check(spec)).warnings();
        }
    }

    private Catalog catalog() {
        return Fixtures.catalog(features, fleet, NVIDIA, rivals, gpuClass("gpu", "{}"));
    }

    private Decision decide(String spec, boolean optedIn) {
        return new PodAdmission(
                        catalog(),
                        List.of(),
                        LimitRanges.NONE,
                        resource -> !optedIn && NVIDIA.covers(resource),
                        true,
                        Tolerations.NONE)
                .decide(pod(spec));
    }

    private static String asking(String limits) {
        return "containers: [{name: main, resources: {limits: {%s}}}]".formatted(limits);
    }

    private static JsonNode pod(String spec) {
        return yaml("spec: {%s}".formatted(spec));
    }

    private static List<String> templates(Decision decision) {
        return decision.templates().stream().map(GeneratedTemplate::name).toList();
    }

    private static List<String> limits(Decision decision) {
        return ((AdmissionResponse.Allowed) decision.response())
                .patch().stream()
                        .flatMap(change -> change.value().path("limits").propertyNames().stream())
                        .toList();
    }
}
