package io.kerf.controller.admission.claim;

import static io.kerf.controller.Fixtures.ALL_GATES;
import static io.kerf.controller.Fixtures.H100;
import static io.kerf.controller.Fixtures.catalog;
import static io.kerf.controller.Fixtures.gpuClass;
import static io.kerf.controller.Fixtures.node;
import static io.kerf.controller.Fixtures.version;
import static io.kerf.controller.Fixtures.yaml;
import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.controller.Fixtures;
import io.kerf.controller.admission.AdmissionResponse;
import io.kerf.controller.scheduler.Features;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ClaimAdmissionTest {
    private static final AdmissionResponse FINE = AdmissionResponse.allow();

    private Features features = ALL_GATES;

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        gpu         | count: 3  | kind: GpuConfig               | no node has more than 2
        gpu-1g.10gb | count: 1  | kind: MigDeviceConfig         | is spelt gpu-1g10gb
        gpu         | count: 1  | kind: GpuConfig, sharng: {}   | unknown field "sharng"; valid fields there: apiVersion, kind, sharing
        gpu-1g10gb  | count: 1  | kind: GpuConfig               | takes a MigDeviceConfig, not a GpuConfig
        gpu         | count: 1  | kind: GpuConfig, sharing: {strategy: MPS} | class gpu is exclusive
        quarter     | count: 1  | kind: GpuConfig, sharing: {strategy: TimeSlicing} | a device has one strategy
        gpu-1g10gb  | count: 14 | kind: MigDeviceConfig         | can hold up every other pod
        gpu         | capacity: {requests: {sharePercent: 30}} | kind: GpuConfig | ends in -percent
        gpu         | count: 1  | kind: VfioDeviceConfig        | class gpu does not offer passthrough
        mixed-1g10gb | count: 1  | kind: VfioDeviceConfig        | class mixed-1g10gb does not offer passthrough
        vm          | count: 1  | kind: GpuConfig               | class vm offers only passthrough
        gpu         | count: 1  | kind: VfioOffer               | it must be one of GpuConfig
        quarter     | count: 2  | kind: GpuConfig               | several MPS shares
        quarter                | capacity: {requests: {sharePercent: 26}}  | kind: GpuConfig       | from 1 to 25
        gpu-mps-percent        | capacity: {requests: {sharePercent: 0}}   | kind: GpuConfig       | from 1 to 100
        gpu-mps-percent        | capacity: {requests: {sharePercent: 101}} | kind: GpuConfig       | from 1 to 100
        gpu-mps-percent        | capacity: {requests: {percent: 10}}       | kind: GpuConfig       | it has: sharePercent, memory
        gpu-1g10gb-mps-percent | capacity: {requests: {mpsClients: 6}}     | kind: MigDeviceConfig | from 1 to 5
        """)
    void whatCannotWorkIsRefused(String deviceClass, String amount, String config, String message) {
        assertThat(((AdmissionResponse.Denied) decide(deviceClass, amount, config)).message())
                .contains(message);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        gpux       | count: 1  | valid names: gpu, gpu-1g10gb
        gpu-1g10gb | count: 2  | NCCL
        gpu-1g10gb | count: 8  | can hold up every other pod
        gpu-1g10gb | capacity: {requests: {memory: 10Gi}} | has more than 9984Mi
        gpu-1g10gb-mps-percent | count: 1 | takes 100 percent of a device
        gpu-1g10gb-mps-percent | capacity: {requests: {sharePercent: 50, memory: 8Gi}} | at most 4992Mi, not 8192Mi
        """)
    void whatMayNotBeMeantEarnsAWarning(String deviceClass, String amount, String warning) {
        assertThat(((AdmissionResponse.Allowed) decide(deviceClass, amount, "kind: MigDeviceConfig")).warnings())
                .anyMatch(each -> each.contains(warning));
    }

    @Test
    void aConfigAboveItsShareIsToldWhatItGets() {
        AdmissionResponse response = decide(
                "quarter",
                "capacity: {requests: {sharePercent: 10}}",
                "kind: GpuConfig, sharing: {strategy: MPS, mpsConfig: {defaultActiveThreadPercentage: 50}}");

        assertThat(((AdmissionResponse.Allowed) response).warnings())
                .singleElement()
                .asString()
                .contains("10 percent of the threads, not 50");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        gpu, count: 2           | gpu                    | the claim asks for 3
        gpu-1g10gb, count: 7    | gpu-1g10gb, count: 7   | can hold up every other pod
        gpu-3g40gb-mps-percent  | gpu-1g10gb-mps-percent | give each a claim of its own
        gpu                     | quarter                | give each a claim of its own
        """)
    void requestsAreJudgedTogether(String first, String second, String message) {
        AdmissionResponse response = decide(
                "spec: {devices: {requests: [{name: a, exactly: {deviceClassName: %s}}, {name: b, exactly: {deviceClassName: %s}}]}}"
                        .formatted(first, second));

        assertThat(((AdmissionResponse.Denied) response).message()).contains(message);
    }

    @Test
    void aTemplateIsCheckedLikeAClaimAndAnAlternativeOnlyWarns() {
        AdmissionResponse response = decide("""
            spec:
              spec:
                devices:
                  requests:
                    - name: gpu
                      firstAvailable: [{name: many, deviceClassName: gpu, count: 4}, {name: one, deviceClassName: gpu}]
                    - {name: nic, exactly: {deviceClassName: nic}}
                  config: [{opaque: {driver: nic.example.com, parameters: {anything: 1}}}]
            """);

        assertThat(((AdmissionResponse.Allowed) response).warnings())
                .singleElement()
                .asString()
                .contains("\"gpu/many\" asks for 4");
    }

    @ParameterizedTest
    @CsvSource({"34, 3, false", "35, 0, true", "35, 5, true", "35, 6, false", "36, 1, true", "36, 2, false"})
    void allIsRefusedWhereItCrashesTheScheduler(int minor, int patch, boolean refused) {
        features = version(minor, patch);

        for (String deviceClass : List.of("gpu", "careless", "not-there-yet")) {
            assertThat(
                            decide(deviceClass, "allocationMode: All", "kind: GpuConfig")
                                    instanceof AdmissionResponse.Denied)
                    .isEqualTo(refused);
        }
        assertThat(decide("nic", "allocationMode: All", "kind: GpuConfig")).isEqualTo(FINE);
    }

    @ParameterizedTest
    @CsvSource({"mixed, VfioDeviceConfig", "mixed, GpuConfig", "vm, VfioDeviceConfig"})
    void aClassThatOffersPassthroughTakesItsConfig(String deviceClass, String kind) {
        assertThat(decide(deviceClass, "count: 1", "kind: " + kind)).isEqualTo(FINE);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        gpu    | []  | true
        nic    | [a] | true
        nic    | [b] | false
        nic    | []  | false
        """)
    void anotherDriversConfigIsRefusedIfOnlyKerfsDevicesCouldGetIt(String second, String requests, boolean refused) {
        AdmissionResponse response = decide("""
            spec:
              devices:
                requests: [{name: a, exactly: {deviceClassName: gpu}}, {name: b, exactly: {deviceClassName: %s}}]
                config:
                  - requests: %s
                    opaque: {driver: gpu.nvidia.com, parameters: {apiVersion: resource.nvidia.com/v1beta1, kind: GpuConfig}}
            """.formatted(second, requests));

        if (refused) {
            assertThat(((AdmissionResponse.Denied) response).message())
                    .contains("write driver: gpu.deckhouse.io and apiVersion: resource.gpu.deckhouse.io/v1alpha1");
        } else {
            assertThat(response).isEqualTo(FINE);
        }
    }

    private AdmissionResponse decide(String deviceClass, String amount, String config) {
        return decide("""
            spec:
              devices:
                requests: [{name: gpu, exactly: {deviceClassName: %s, %s}}]
                config:
                  - opaque: {driver: gpu.deckhouse.io, parameters: {apiVersion: resource.gpu.deckhouse.io/v1alpha1, %s}}
            """.formatted(deviceClass, amount, config));
    }

    private AdmissionResponse decide(String claim) {
        var catalog = catalog(
                features,
                node(H100, 2),
                gpuClass("gpu", "{offers: [Whole, MIG, MPS]}"),
                gpuClass("mixed", "{offers: [Whole, MIG, VFIO]}"),
                gpuClass("vm", "{offers: [VFIO]}"),
                gpuClass("quarter", "{sharing: {strategy: MPS}}"));
        return new ClaimAdmission(catalog, Fixtures.HAND_WRITTEN).decide(ClaimSummary.parse(yaml(claim)));
    }
}
