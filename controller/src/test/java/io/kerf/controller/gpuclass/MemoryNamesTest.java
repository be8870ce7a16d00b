package io.kerf.controller.gpuclass;

import static io.kerf.controller.Fixtures.ALL_GATES;
import static io.kerf.controller.Fixtures.H100;
import static io.kerf.controller.Fixtures.catalog;
import static io.kerf.controller.Fixtures.gpuClass;
import static io.kerf.controller.Fixtures.node;
import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.controller.Fixtures;
import io.kerf.kube.v1alpha1.GPUClass;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class MemoryNamesTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        Whole, MIG | 9984 20096 40448 81559
        Whole      | 81559
        MIG        | 9984 20096 40448 81152
        """)
    void theNameCoversWhatItsClassOffers(String offers, String sizes) {
        Catalog catalog = catalog(ALL_GATES, node(H100, 1), gpuClass("gpu", "{offers: [%s]}".formatted(offers)));

        assertThat(((Catalog.Lookup.Found) catalog.find("gpu-memory")).sizesMiB())
                .map(String::valueOf)
                .containsExactly(sizes.split(" "));
    }

    @Test
    void aGpuThatAModeCutsHasTheSizesAndDevicesOfItsPresentMode() {
        GPUClass whole = gpuClass("whole", "{offers: [Whole]}");
        var gpus = List.of(
                new Fixtures.Card(Fixtures.MI300X, 0).cutInto("2g.48gb", 4).build());
        Catalog catalog = catalog(ALL_GATES, gpus, gpuClass("gpu", "{}"), whole);

        assertThat(((Catalog.Lookup.Found) catalog.find("gpu-memory")).sizesMiB())
                .containsExactly(49148L);
        assertThat(catalog.outcomeOf(whole).orElseThrow().problem().message()).contains("in its present mode");
    }

    @Test
    void itNeverTakesTheMediaEngines() {
        var gpu = node(H100, 1).getFirst();
        var found = (Catalog.Lookup.Found)
                catalog(ALL_GATES, List.of(gpu), gpuClass("gpu", "{}")).find("gpu-memory");

        assertThat(found.offer().on(gpu, ALL_GATES))
                .isNotEmpty()
                .noneMatch(device -> device.name().contains("-me"));
    }

    @Test
    void aClassThatHadSuchANameOrHasNoRoomForTheSuffixStaysAsItWas() {
        GPUClass older = gpuClass("gpu", "{}");
        GPUClass namesake = gpuClass("gpu-memory", "{deviceType: Physical}");
        GPUClass longest = gpuClass("g".repeat(63), "{offers: [Whole]}");

        Catalog catalog = catalog(ALL_GATES, node(H100, 1), older, namesake, longest);

        assertThat(((Catalog.Lookup.Found) catalog.find("gpu-memory")).offer().byMemory())
                .isFalse();
        assertThat(List.of(older, namesake, longest))
                .allMatch(each -> catalog.outcomeOf(each).orElseThrow().problem() == null);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        {deviceType: Any, sharing: {strategy: MPS}}           | needs spec.deviceType Physical or MIG
        {deviceType: Any, nvidia: {mig: {profile: 1g.10gb}}}  | needs spec.deviceType MIG, not Any
        {deviceType: Any, requirements: {minMemory: 80Gi}}    | none of its GPUs has 81920Mi
        """)
    void aClassOfAnyDeviceSaysWhyItCannotWork(String spec, String message) {
        GPUClass any = gpuClass("any", spec);

        assertThat(catalog(ALL_GATES, node(H100, 1), any)
                        .outcomeOf(any)
                        .orElseThrow()
                        .problem()
                        .message())
                .contains(message);
    }
}
