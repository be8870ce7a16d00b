package io.kerf.node.gpu;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.kerf.api.device.PciAddress;
import java.nio.file.Path;
import java.util.List;
import java.util.UUID;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.json.JsonMapper;

class ExcludedGpusTest {
    private static final PciAddress GPU = PciAddress.parse("0000:2a:00.0");
    private static final PciAddress OTHER = PciAddress.parse("0001:2a:00.0");
    private static final String UUID = "GPU-0d1e2f3a-4b5c-6d7e-8f90-a1b2c3d4e5f6";
    private static final String CHARTS_PATTERN = JsonMapper.shared()
            .readTree(Path.of("../charts/kerf/values.schema.json"))
            .at("/properties/node/properties/excludeCards/items/pattern")
            .stringValue();

    private static ExcludedGpus of(String... entries) {
        return new ExcludedGpus(Stream.of(entries).map(GpuSelector::parse).toList());
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "0000:2a:00.0",
                "00000000:2A:00.0",
                "2a:00.0",
                UUID,
                "gpu-0D1E2F3A-4B5C-6D7E-8F90-A1B2C3D4E5F6",
                "0d1e2f3a-4b5c-6d7e-8f90-a1b2c3d4e5f6"
            })
    void aGpuMayBeNamedAsAnyToolPrintsIt(String entry) {
        ExcludedGpus exclusions = of(entry);
        exclusions.identify(GPU, UUID);
        exclusions.identify(OTHER, UUID.replace('0', '1'));

        assertThat(exclusions.whyExcluded(GPU)).isPresent();
        assertThat(exclusions.whyExcluded(OTHER)).isEmpty();
        assertThat(exclusions.newlyUnmatched(List.of(GPU, OTHER))).isEmpty();
        assertThat(entry).matches(CHARTS_PATTERN);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                "0",
                "2a:00",
                "2a:00.8",
                "2a:00.0,3a:00.0",
                "GPU-0d1e2f3a",
                "MIG-0d1e2f3a-4b5c-6d7e-8f90-a1b2c3d4e5f6"
            })
    void anythingElseIsRefusedHereAndByTheChart(String entry) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> GpuSelector.parse(entry))
                .withMessageContainingAll('"' + entry + '"', "PCI address", "UUID");
        assertThat(entry).doesNotMatch(CHARTS_PATTERN);
    }

    @Test
    void anEntryThatMatchesNothingIsReportedOnceAndOnlyWhenThatIsCertain() {
        ExcludedGpus exclusions = of("99:00.0", UUID, "0001:2a:00.0");
        List<PciAddress> gpus = List.of(GPU, OTHER);

        assertThat(exclusions.newlyUnmatched(gpus)).map(Object::toString).containsExactly("0000:99:00.0");
        exclusions.identify(GPU, UUID.replace('0', '1'));
        assertThat(exclusions.newlyUnmatched(gpus)).map(Object::toString).containsExactly(UUID);
        assertThat(exclusions.newlyUnmatched(gpus)).isEmpty();
    }
}
