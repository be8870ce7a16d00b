package io.kerf.controller.gpuclass;

import static io.kerf.controller.Fixtures.gpuClass;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.Set;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvFileSource;

class ReleasedTokensTest {
    @ParameterizedTest
    @CsvFileSource(resources = "/released/selection-tokens.csv", delimiter = '|', quoteCharacter = '`')
    void aSelectionKeepsTheTokenThatIsOnPublishedDevices(String spec, String token) throws InvalidClassException {
        assertThat(GpuClassReader.read(gpuClass("any", spec), Set.of("nvidia"))
                        .selection()
                        .token())
                .isEqualTo(token);
    }
}
