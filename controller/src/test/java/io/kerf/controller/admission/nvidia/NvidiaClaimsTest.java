package io.kerf.controller.admission.nvidia;

import static io.kerf.controller.Fixtures.ALL_GATES;
import static io.kerf.controller.Fixtures.H100;
import static io.kerf.controller.Fixtures.NO_GATES;
import static io.kerf.controller.Fixtures.T4;
import static io.kerf.controller.Fixtures.gpuClass;
import static io.kerf.controller.Fixtures.node;
import static io.kerf.controller.Fixtures.version;
import static io.kerf.controller.Fixtures.yaml;
import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.Quantity;
import io.fabric8.kubernetes.api.model.ResourceQuotaBuilder;
import io.kerf.controller.Fixtures;
import io.kerf.controller.admission.AdmissionResponse;
import io.kerf.controller.admission.Patches;
import io.kerf.controller.admission.claim.ClaimQuotaGuard;
import io.kerf.controller.admission.claim.ClaimRequest;
import io.kerf.controller.admission.claim.ClaimSummary;
import io.kerf.controller.admission.quota.NamespaceQuotas;
import io.kerf.controller.admission.quota.Quota;
import io.kerf.controller.gpuclass.Catalog;
import io.kerf.controller.gpuclass.CatalogPlanner;
import io.kerf.controller.gpuclass.HandWrittenClasses;
import io.kerf.controller.gpuclass.VendorDeviceClasses;
import io.kerf.controller.gpuclass.VendorNames;
import io.kerf.controller.gpuclass.VendorSettings;
import io.kerf.controller.scheduler.Features;
import io.kerf.controller.snapshot.Gpu;
import io.kerf.kube.v1alpha1.GPUClass;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

class NvidiaClaimsTest {
    private static final String MPS = "kind: GpuConfig, sharing: {strategy: MPS}";
    private static final String LONG_SLICES =
            "kind: GpuConfig, sharing: {strategy: TimeSlicing, timeSlicingConfig: {interval: Long}}";
    private static final String SMALL_MIG =
            "mig.nvidia.com, selectors: [{cel: {expression: \"device.attributes['gpu.nvidia.com'].profile == '1g.10gb'\"}}]";
    private static final String LARGE_MIG = SMALL_MIG.replace("1g.10gb", "3g.40gb");

    private Features features = ALL_GATES;
    private List<Gpu> fleet = node(H100, 4);
    private String offers = "Whole, MIG, MPS, TimeSlicing";
    private VendorDeviceClasses deviceClasses = NvidiaClaims.DEVICE_CLASSES;
    private HandWrittenClasses handWritten = Fixtures.HAND_WRITTEN;

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        gpu.nvidia.com  | kind: GpuConfig                                         | gpu.nvidia.com  |
        gpu.nvidia.com  | kind: GpuConfig, sharing: {strategy: TimeSlicing}       | gpu.nvidia.com  |
        mig.nvidia.com  | kind: MigDeviceConfig, sharing: {strategy: TimeSlicing} | mig.nvidia.com  |
        gpu.nvidia.com  | LONG_SLICES                                             | gpu-ts-percent  | TimeSlicing
        gpu.nvidia.com  | kind: GpuConfig, sharing: {strategy: MPS}               | gpu-mps-percent | MPS
        SMALL_MIG       | kind: MigDeviceConfig, sharing: {strategy: MPS}         | gpu-1g10gb-mps-percent | MPS
        gpu             | kind: GpuConfig, sharing: {strategy: MPS}               | gpu-mps-percent | MPS
        nvidia.gpu-3g40gb | kind: MigDeviceConfig, sharing: {strategy: MPS}       | gpu-3g40gb-mps-percent | MPS
        """)
    void sharingAmongAClaimsContainersIsAShareOfTheWholeDevice(
            String asked, String config, String served, String strategy) {
        JsonNode claim =
                admitted(claim(asked.replace("SMALL_MIG", SMALL_MIG), config.replace("LONG_SLICES", LONG_SLICES)));

        ClaimRequest request = requests(claim).getFirst();
        assertThat(request.className()).isEqualTo(served);
        assertThat(request.capacities()).isEqualTo(strategy == null ? Map.of() : Map.of("sharePercent", "100"));
        assertThat(ClaimSummary.parse(claim).configs())
                .map(each -> each.driver() + " "
                        + each.parameters().at("/sharing/strategy").asString())
                .isEqualTo(strategy == null ? List.of() : List.of("gpu.deckhouse.io " + strategy));
        assertThat(claims().translate(claim)).isEqualTo(AdmissionResponse.allow());
    }

    @Test
    void aShareOfKerfsOwnKeepsItsSizeEvenWithoutTheChartsValue() {
        deviceClasses = VendorDeviceClasses.NONE;
        JsonNode claim = admitted(claim("gpu-mps-percent, capacity: {requests: {sharePercent: 30}}", MPS));

        assertThat(requests(claim).getFirst().capacities()).isEqualTo(Map.of("sharePercent", "30"));
        assertThat(claim.at("/spec/devices/config/0/opaque/driver").asString()).isEqualTo("gpu.deckhouse.io");
    }

    @Test
    void mpsKeepsItsLimitsItsVendorAndItsUsers() {
        JsonNode claim = admitted(claim("gpu.nvidia.com, capacity: {requests: {gpu.nvidia.com/memory: 1Gi}}", """
            kind: GpuConfig, sharing: {strategy: MPS, mpsConfig: {multiUser: true, defaultActiveThreadPercentage: 50, \
            defaultPinnedDeviceMemoryLimit: 1Gi, defaultPerDevicePinnedMemoryLimit: {"0": 2Gi}}}"""));

        assertThat(claim.at("/spec/devices/config/0/opaque/parameters/sharing/mpsConfig"))
                .isEqualTo(yaml("""
                    defaultActiveThreadPercentage: 50
                    defaultPinnedDeviceMemoryLimit: 2048Mi
                    defaultPerDevicePinnedMemoryLimit: {"0": 2048Mi}"""));
        assertThat(requests(claim).getFirst().selectors())
                .satisfiesExactly(
                        first -> assertThat(first).endsWith(".vendor == \"nvidia\""),
                        second -> assertThat(second).endsWith(".major() >= 555"),
                        third -> assertThat(third).endsWith(".memory.compareTo(quantity(\"1073741824\")) >= 0"));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        gpu.nvidia.com      | kind: GpuConfig, sharng: {}      | config[0]: unknown field "sharng"
        gpu.nvidia.com      | kind: VfioDeviceConfig           | does not translate the kind "VfioDeviceConfig"
        vfio.gpu.nvidia.com | kind: VfioDeviceConfig           | does not serve the class vfio.gpu.nvidia.com
        gpu.nvidia.com      | kind: MigDeviceConfig            | takes a GpuConfig, not a MigDeviceConfig
        gpu-memory          | kind: MigDeviceConfig, sharing: {strategy: MPS} | gives a MIG device or a whole GPU
        vm                  | kind: GpuConfig                  | offers only passthrough
        gpu-ts-percent      | kind: GpuConfig, sharing: {strategy: MPS} | a device has one strategy
        gpu.nvidia.com, count: 2          | kind: GpuConfig, sharing: {strategy: MPS} | several MPS shares
        gpu.nvidia.com, count: 5          | kind: GpuConfig                           | no node has more than 4
        mig.nvidia.com, count: 20         | kind: MigDeviceConfig                     | can hold up every other pod
        gpu.nvidia.com, adminAccess: true | kind: GpuConfig, sharing: {strategy: MPS} | adminAccess changes no GPU
        gpu.nvidia.com, capacity: {requests: {shares: 1}} | kind: GpuConfig           | only memory here, not shares
        mig.nvidia.com | kind: MigDeviceConfig, sharing: {strategy: MPS} | one MIG profile of GPUClass gpu, and these leave 7
        gpu.nvidia.com | kind: GpuConfig, sharing: {strategy: MPS, mpsConfig: {multiUser: 1}} | multiUser must be true or false
        gpu.nvidia.com | kind: GpuConfig, sharing: {strategy: MPS, mpsConfig: {defaultPerDevicePinnedMemoryLimit: {"1": 1Gi}}} | has the key "1"
        gpu.nvidia.com | kind: GpuConfig, sharing: {strategy: MPS, mpsConfig: {defaultPerDevicePinnedMemoryLimit: {GPU-9: 1Gi}}} | which no selector asks for
        gpu.nvidia.com | kind: GpuConfig, sharing: {strategy: MPS, mpsConfig: {defaultPinnedDeviceMemoryLimit: 1Gi, defaultPerDevicePinnedMemoryLimit: {GPU-1: 2Gi}}} | raises the limit of GPU-1
        """)
    void whatCannotBeHonouredIsRefusedInATemplateAndInItsClaim(String asked, String config, String message) {
        ObjectNode template = (ObjectNode) yaml("spec: {}");
        template.withObjectProperty("spec").set("spec", claim(asked, config).path("spec"));

        assertThat(refusal(claims().validate(template))).contains(message);
        assertThat(refusal(claims().translate(claim(asked, config)))).contains(message);
    }

    @Test
    void whatIsOffIsRefusedWithTheCommandThatTurnsItOn() {
        offers = "Whole";
        String command = "helm upgrade ours target/release/kerf-1.2.3.tgz --namespace gpus --reuse-values --set ";

        assertThat(refusal(claims().translate(claim("gpu.nvidia.com", MPS))))
                .contains("MPS in config[0] needs", command + "'defaultClass.offers={Whole,MPS}'");
        assertThat(refusal(claims().translate(claim("mig.nvidia.com", "kind: MigDeviceConfig"))))
                .contains(command + "'defaultClass.offers={Whole,MIG}'");
        offers = "Whole, TimeSlicing";
        features = NO_GATES;
        assertThat(refusal(claims().translate(claim("gpu.nvidia.com", LONG_SLICES))))
                .contains("the time-slice interval", "DRAConsumableCapacity");
        deviceClasses = VendorDeviceClasses.NONE;
        assertThat(((AdmissionResponse.Allowed) claims().validate(claim("gpu.nvidia.com", MPS))).warnings())
                .anyMatch(warning -> warning.endsWith(command + "'vendorNames.deviceClasses=true'"));
    }

    @ParameterizedTest
    @CsvSource({"gpu.nvidia.com", "mig.nvidia.com"})
    void eitherOfNvidiasOwnClassesKeepsKerfFromAllItsClaims(String owned) {
        handWritten = new HandWrittenClasses(Map.of(owned, handWritten.byName().get("nic")), Map.of());
        JsonNode portable = yaml("""
            spec:
              devices:
                requests:
                  - name: a
                    firstAvailable: [{name: theirs, deviceClassName: %s}, {name: ours, deviceClassName: gpu}]
                config: [%s]""".formatted(owned, config("[]", MPS)));

        for (JsonNode claim : List.of(claim("gpu.nvidia.com", MPS), claim(SMALL_MIG, "kind: Odd"), portable)) {
            assertThat(claims().translate(claim)).isEqualTo(AdmissionResponse.allow());
            assertThat(claims().validate(claim)).isInstanceOf(AdmissionResponse.Allowed.class);
        }
        assertThat(catalog().offers()).noneMatch(offer -> offer.name().endsWith(".nvidia.com"));
    }

    @Test
    void theLastConfigOfARequestsKindCountsAndAnotherDriversRequestIsLeft() {
        JsonNode written = pair("gpu.nvidia.com", "nic", """
            config: [%s, %s, %s]""".formatted(
                        config("[]", MPS), config("[a]", LONG_SLICES), config("[]", "kind: MigDeviceConfig")));

        assertThat(requests(admitted(written))).map(ClaimRequest::className).containsExactly("gpu-ts-percent", "nic");
        assertThat(((AdmissionResponse.Allowed) claims().translate(written)).warnings())
                .map(warning -> warning.substring(0, warning.indexOf(':')))
                .containsExactlyInAnyOrder("config[0] does nothing", "config[2] does nothing");
    }

    @Test
    void aConfigForAllRequestsCountsBesideANetworkCard() {
        deviceClasses = VendorDeviceClasses.NONE;

        assertThat(requests(admitted(pair("gpu", "nic", "config: [%s]".formatted(config("[]", MPS))))))
                .map(ClaimRequest::className)
                .containsExactly("gpu-mps-percent", "nic");
    }

    @Test
    void aConstraintGetsKerfsAttributeOrIsRefused() {
        String onOneGpu = "constraints: [{matchAttribute: gpu.nvidia.com/parentUUID}]";

        assertThat(admitted(pair(SMALL_MIG, LARGE_MIG, onOneGpu)).at("/spec/devices/constraints"))
                .isEqualTo(
                        yaml("a: [{matchAttribute: gpu.deckhouse.io/gpuUUID}]").path("a"));
        assertThat(refusal(claims().translate(pair(SMALL_MIG, "gpu.nvidia.com", onOneGpu))))
                .contains("constraints[0]", "gpu.nvidia.com/parentUUID on a whole GPU");
        String underMps = ", config: [%s]".formatted(config("[]", "kind: MigDeviceConfig, sharing: {strategy: MPS}"));
        assertThat(refusal(claims().translate(pair(SMALL_MIG, LARGE_MIG, onOneGpu + underMps))))
                .contains("cannot keep from overlapping");
    }

    @Test
    void requestsThatAreSharedInDifferentWaysGetDifferentGpus() {
        JsonNode mixed = pair(
                "gpu.nvidia.com",
                "gpu.nvidia.com",
                "config: [%s, %s]".formatted(config("[a]", LONG_SLICES), config("[b]", MPS)));
        assertThat(addresses(mixed))
                .containsExactly("[\"0000:02:00.0\", \"0000:04:00.0\"]", "[\"0000:01:00.0\", \"0000:03:00.0\"]");

        fleet = List.of(new Fixtures.Card(H100, 0).build(), new Fixtures.Card(T4, 1).build());
        assertThat(addresses(pair(
                        "gpu.nvidia.com",
                        SMALL_MIG,
                        "config: [%s]".formatted(config("[b]", "kind: MigDeviceConfig, sharing: {strategy: MPS}")))))
                .containsExactly("[\"0000:02:00.0\"]", "[\"0000:01:00.0\"]");

        fleet = node(H100, 1);
        assertThat(refusal(claims().translate(mixed))).contains("give each a claim of its own");
        fleet = node(H100, 4);
        for (String first : List.of("count: 3", "allocationMode: All")) {
            JsonNode claim =
                    pair("gpu.nvidia.com, " + first, "gpu.nvidia.com", "config: [%s]".formatted(config("[b]", MPS)));
            assertThat(refusal(claims().translate(claim))).contains("a claim of its own");
        }
    }

    @Test
    void allIsRefusedWhereItCrashesTheScheduler() {
        features = version(35, 0);

        assertThat(refusal(claims().validate(claim("gpu.nvidia.com, allocationMode: All", "kind: GpuConfig"))))
                .contains("crashes the scheduler");
    }

    @Test
    void neitherClassNorAConfigGetsPastAQuota() {
        assertThat(refusal(underQuota("requests.nvidia.com/gpu", "kind: GpuConfig")))
                .endsWith("quota key gpu.nvidia.com" + NamespaceQuotas.CLAIMED);
        assertThat(underQuota("gpu.nvidia.com" + NamespaceQuotas.CLAIMED, "kind: GpuConfig"))
                .isEqualTo(AdmissionResponse.allow());
        assertThat(refusal(underQuota("gpu.nvidia.com" + NamespaceQuotas.CLAIMED, MPS)))
                .endsWith("quota key gpu-mps-percent" + NamespaceQuotas.CLAIMED);
    }

    @Test
    void theSameManifestCanBeAppliedAgainButNotAnEditedOne() {
        JsonNode written = claim("gpu.nvidia.com", MPS);
        JsonNode stored = admitted(written);

        assertThat(Patches.changed(written, WrittenSpec.keepTranslation(stored, written)))
                .isEqualTo(stored);
        JsonNode edited = claim("gpu.nvidia.com", LONG_SLICES);
        assertThat(Patches.changed(edited, WrittenSpec.keepTranslation(stored, edited))
                        .at("/spec/devices/config"))
                .isEqualTo(edited.at("/spec/devices/config"));
    }

    @Test
    void theSelectorsOfOneClaimAreLimitedTogether() {
        String selectors = "{cel: {expression: \"'%s' == ''\"}},"
                .formatted("a".repeat(9000))
                .repeat(8);

        assertThat(refusal(claims().translate(claim("gpu.nvidia.com, selectors: [" + selectors + "]", MPS))))
                .contains("translates at most 65536");
    }

    private AdmissionResponse underQuota(String key, String config) {
        Quota quota = Quota.of(new ResourceQuotaBuilder()
                .withNewMetadata()
                .withName("team")
                .endMetadata()
                .withNewSpec()
                .addToHard(key, new Quantity("2"))
                .endSpec()
                .build());
        return new ClaimQuotaGuard(NamespaceQuotas.of(catalog(), List.of(quota)), handWritten)
                .check(ClaimSummary.parse(admitted(claim("gpu.nvidia.com", config))), Optional.empty(), false);
    }

    private List<String> addresses(JsonNode written) {
        return requests(admitted(written)).stream()
                .map(request -> request.selectors().getFirst().replaceFirst(".*pciAddress in ", ""))
                .toList();
    }

    private JsonNode admitted(JsonNode written) {
        AdmissionResponse response = claims().translate(written);
        assertThat(response).isInstanceOf(AdmissionResponse.Allowed.class);
        JsonNode claim = Patches.changed(written, response);
        assertThat(claims().validate(claim)).isInstanceOf(AdmissionResponse.Allowed.class);
        return claim;
    }

    private NvidiaClaims claims() {
        return new NvidiaClaims(catalog(), handWritten, () -> fleet);
    }

    private Catalog catalog() {
        GPUClass charts = gpuClass("gpu", "{offers: [%s]}".formatted(offers));
        charts.getMetadata()
                .setLabels(Map.of("app.kubernetes.io/part-of", "kerf", "app.kubernetes.io/version", "1.2.3"));
        charts.getMetadata()
                .setAnnotations(Map.of("meta.helm.sh/release-name", "ours", "meta.helm.sh/release-namespace", "gpus"));
        return CatalogPlanner.plan(
                List.of(charts, gpuClass("vm", "{offers: [VFIO]}")),
                fleet,
                handWritten,
                features,
                VendorSettings.of(
                        new VendorNames("gpu", "nvidia", "nvidia.com/gpu", "nvidia.com/mig-", 4, deviceClasses)));
    }

    private static List<ClaimRequest> requests(JsonNode claim) {
        return ClaimSummary.parse(claim).requests();
    }

    private static String refusal(AdmissionResponse response) {
        return ((AdmissionResponse.Denied) response).message();
    }

    private static JsonNode claim(String deviceClass, String config) {
        return yaml(
                "metadata: {}\nspec: {devices: {requests: [{name: a, exactly: {deviceClassName: %s}}], config: [%s]}}"
                        .formatted(deviceClass, config("[a]", config)));
    }

    private static JsonNode pair(String first, String second, String rest) {
        return yaml("""
            metadata: {}
            spec: {devices: {
              requests: [{name: a, exactly: {deviceClassName: %s}}, {name: b, exactly: {deviceClassName: %s}}], %s}}""".formatted(first, second, rest));
    }

    private static String config(String requests, String parameters) {
        return "{requests: %s, opaque: {driver: gpu.nvidia.com, parameters: {apiVersion: resource.nvidia.com/v1beta1, %s}}}"
                .formatted(requests, parameters);
    }
}
