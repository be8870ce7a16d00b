package io.kerf.controller.gpuclass;

import static io.kerf.controller.Fixtures.ALL_GATES;
import static io.kerf.controller.Fixtures.H100;
import static io.kerf.controller.Fixtures.NO_GATES;
import static io.kerf.controller.Fixtures.catalog;
import static io.kerf.controller.Fixtures.gpuClass;
import static io.kerf.controller.SecondVendor.CLASS_SPEC;
import static io.kerf.controller.SecondVendor.RESOURCE;
import static io.kerf.controller.SecondVendor.SETTINGS;
import static io.kerf.controller.SecondVendor.cut;
import static io.kerf.controller.SecondVendor.whole;
import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.controller.Fixtures;
import io.kerf.controller.Fixtures.Card;
import io.kerf.controller.snapshot.Gpu;
import io.kerf.kube.v1alpha1.GPUClass;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** On an H100, and two MI300X of which the second is cut. */
class DefaultVendorsTest {
    private final List<Gpu> fleet = List.of(new Card(H100, 0).build(), whole("amd", 0), cut("amd", 1));

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        {}                                                                                                   | 1 | nvidia
        {requirements: {minMemory: 24Gi}}                                                                    | 1 | nvidia
        {selector: {matchExpressions: [{key: team, operator: DoesNotExist}]}}                                | 1 | nvidia
        {selector: {matchExpressions: [{key: gpu.deckhouse.io/device, operator: NotIn, values: [t4]}]}}      | 1 | nvidia
        {vendor: AMD}                                                                                        | 2 | amd
        {names: [amd-1]}                                                                                     | 1 | amd
        {selector: {matchLabels: {gpu.deckhouse.io/device: mi300x}}}                                         | 2 | amd
        {selector: {matchExpressions: [{key: gpu.deckhouse.io/vendor, operator: In, values: [amd, nvidia]}]}}| 3 | amd nvidia
        """)
    void aClassCoversAnotherVendorOnlyIfItAsksForIt(String spec, int gpus, String vendors) {
        GPUClass pool = gpuClass("pool", spec);

        GpuClassResult outcome = plan(fleet, SETTINGS, pool).outcomeOf(pool).orElseThrow();

        assertThat(outcome.gpus()).isEqualTo(gpus);
        assertThat(outcome.vendors()).containsExactly(vendors.split(" "));
    }

    @Test
    void everyDeviceClassNamesTheVendorsBeforeAnotherHasJoined() {
        Catalog catalog = plan(fleet.subList(0, 1), SETTINGS, gpuClass("gpu", "{offers: [Whole, MIG, MPS]}"));

        assertThat(catalog.offers())
                .hasSizeGreaterThan(10)
                .allSatisfy(offer ->
                        assertThat(selector(offer)).containsAnyOf(".vendor in [\"nvidia\"]", ".vendor == \"nvidia\""));
        assertThat(catalog.tokens(fleet.getFirst())).isEmpty();
    }

    @Test
    void aClassWithATokenKeepsItAndMarksNoOtherVendorsDevices() {
        GPUClass big = gpuClass("big", "{requirements: {minMemory: 40Gi}}");
        Catalog narrowed = plan(fleet, SETTINGS, big);

        assertThat(narrowed.tokens(fleet.getFirst()))
                .hasSize(1)
                .isEqualTo(plan(fleet, VendorSettings.NONE, big).tokens(fleet.getFirst()));
        assertThat(narrowed.tokens(fleet.getLast())).isEmpty();
    }

    @Test
    void aClassWithoutGpusSaysWhatToAskFor() {
        List<Gpu> others = fleet.subList(1, 3);

        assertThat(advice(plan(others, SETTINGS, gpuClass("gpu", "{}"), gpuClass("amd", CLASS_SPEC))))
                .contains("GPUClass gpu covers only GPUs of nvidia; for those of amd, ask for gpu.deckhouse.io/amd");
        assertThat(advice(plan(others, SETTINGS, gpuClass("gpu", "{}"))).orElseThrow())
                .endsWith("those of amd need a GPUClass with vendor: amd");
        assertThat(advice(plan(fleet, SETTINGS, gpuClass("gpu", "{}")))).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({"nvidia, gpu, amd", "amd, nvidia, gpu", "amd nvidia, gpu, gpu"})
    void eachVendorsNameGoesWithTheClassThatHasItsGpus(String defaults, String ofNvidia, String ofAmd) {
        Catalog catalog = plan(
                fleet,
                new VendorSettings(Set.of(defaults.split(" ")), SETTINGS.names()),
                gpuClass("gpu", "{}"),
                gpuClass("amd", CLASS_SPEC),
                gpuClass("nvidia", "{vendor: nvidia}"));

        assertThat(offer(catalog, "nvidia.com/gpu").gpuClass().name()).isEqualTo(ofNvidia);
        assertThat(offer(catalog, RESOURCE).gpuClass().name()).isEqualTo(ofAmd);
        assertThat(catalog.capacity(offer(catalog, "nvidia.com/gpu"), fleet)).isEqualTo(1);
        assertThat(catalog.capacity(offer(catalog, RESOURCE), fleet)).isEqualTo(9);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        Whole, MIG | 9 | deviceType in ["physical", "mig"]
        Whole      | 1 | deviceType == "physical"
        MIG        | 8 | deviceType == "mig"
        """)
    void aSingleNameStandsForEveryExclusiveDeviceOfItsClass(String offers, int devices, String term) {
        Catalog catalog =
                plan(fleet, SETTINGS, gpuClass("amd", "{vendor: amd, offers: [%s, TimeSlicing]}".formatted(offers)));
        GpuResource offer = offer(catalog, RESOURCE);

        assertThat(catalog.capacity(offer, fleet)).isEqualTo(devices);
        assertThat(selector(offer)).contains(term, ".vendor == \"amd\"");
        assertThat(DeviceClasses.of(offer, ALL_GATES).getSpec().getExtendedResourceName())
                .isEqualTo(RESOURCE);
        assertThat(catalog.mayOffer(RESOURCE + ".shared") || catalog.mayOffer("amd.com/cpx_nps4"))
                .isFalse();
    }

    @Test
    void aSingleNameIsUnknownUntilThereIsSuchAGpuAndOutlastsTheLast() {
        List<Gpu> none = fleet.subList(0, 1);
        Catalog before = plan(none, SETTINGS, gpuClass("gpu", "{}"), gpuClass("amd", "{names: [node-1-0]}"));

        assertThat(before.mayOffer(RESOURCE)).isFalse();
        assertThat(before.offers()).noneMatch(offer -> offer.resourceName().equals(RESOURCE));
        assertThat(offer(plan(none, SETTINGS, gpuClass("amd", CLASS_SPEC)), RESOURCE)
                        .name())
                .isEqualTo("amd.gpu");
    }

    @Test
    void aSingleNameIsLeftToADriverThatHasIt() {
        Catalog catalog =
                catalog(ALL_GATES, fleet, SETTINGS, Map.of(RESOURCE, "gpu.amd.com"), gpuClass("amd", CLASS_SPEC));

        assertThat(DeviceClasses.of(offer(catalog, RESOURCE), ALL_GATES)
                        .getSpec()
                        .getExtendedResourceName())
                .isNull();
    }

    @Test
    void aStaleNameConcernsOnlyItsVendorsDevices() {
        var stale = SETTINGS.among(Set.of(RESOURCE));

        assertThat(stale.includeNameOf("amd", Fixtures.whole(0))).isTrue();
        assertThat(stale.includeNameOf("amd", Fixtures.slot(1, "1g.24gb", 3))).isTrue();
        assertThat(stale.includeNameOf("nvidia", Fixtures.whole(0))).isFalse();
        assertThat(SETTINGS.among(Set.of("nvidia.com/gpu")).includeNameOf("amd", Fixtures.whole(0)))
                .isFalse();
    }

    @Test
    void gpusThatAModeCutsNeedNoGate() {
        GPUClass amd = gpuClass("amd", CLASS_SPEC);

        assertThat(catalog(NO_GATES, fleet, SETTINGS, Map.of(), amd)
                        .outcomeOf(amd)
                        .orElseThrow()
                        .missingGates())
                .isNull();
    }

    private static Catalog plan(List<Gpu> gpus, VendorSettings vendors, GPUClass... classes) {
        return catalog(ALL_GATES, gpus, vendors, Map.of(), classes);
    }

    private static GpuResource offer(Catalog catalog, String resource) {
        return ((Catalog.Lookup.Found) catalog.findResource(resource)).offer();
    }

    private static Optional<String> advice(Catalog catalog) {
        return catalog.otherVendors(offer(catalog, "gpu.deckhouse.io/gpu"));
    }

    private static String selector(GpuResource offer) {
        return DeviceClasses.of(offer, ALL_GATES)
                .getSpec()
                .getSelectors()
                .getFirst()
                .getCel()
                .getExpression();
    }
}
