package io.kerf.adapter.nvidia.layout;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import io.kerf.api.layout.Layout;
import io.kerf.api.layout.LayoutRule;
import io.kerf.api.layout.PciModel;
import io.kerf.api.yaml.InvalidFileException;
import io.kerf.api.yaml.Yaml;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

class MigPartedFileTest {
    private static final PciModel A100 = new PciModel("10de", "20b2", "146310de");
    private static final String CLEAN = """
            version: v1
            mig-configs:
              mine:
                - devices: all
                  device-filter: ["0x20B210DE"]
                  mig-enabled: true
                  mig-devices:
                    "1g.10gb": 2
                    "3g.40gb": 1
                - devices: [1]
                  mig-enabled: false
            """;

    /** What the file's layout makes of two GPUs of this model. */
    private static List<String> shapes(String text, PciModel model) throws InvalidFileException {
        Layout layout = MigPartedFile.read(Yaml.read(text)).getLast();
        return IntStream.range(0, 2)
                .mapToObj(index -> layout.ruleFor(index, model)
                        .map(LayoutRule::shape)
                        .map(String::valueOf)
                        .orElse("left alone"))
                .toList();
    }

    static Stream<String> spellings() {
        return Stream.of(
                CLEAN,
                CLEAN.replace(": ", ":\t").replace("[1]", "[01]"),
                CLEAN + "    - {devices: [], mig-enabled: true, mig-devices: {}}\n",
                "\uFEFF# Ours\r\n" + CLEAN.replace("\n", "  # why\r\n"),
                CLEAN.replace(": 2", ": \"2\"").replace("[1]", "['1']").replace("true", "\"true\""),
                CLEAN.replace("[\"0x20B210DE\"]", "0x20b210de").replace("\"3g.40gb\"", "3c.3g.40GB"),
                CLEAN.replace("0x20B210DE", "0x20B210DE:0x146310DE") + "      mig-devices: {}\n",
                CLEAN.replace("[\"0x20B210DE\"]", "\"\"")
                        .replace("\"3g.40gb\": 1", "\"3g.40gb\": 1\n        2g.20gb: 0"),
                """
                {"version": "v1", "mig-configs": {"mine": [
                \t{"devices": "all", "mig-enabled": true, "mig-devices": {"1g.10gb": 2, "3g.40gb": 1}},
                \t{"devices": [1], "mig-enabled": false}]}}
                """,
                """
                version: v1
                mig-configs:
                  base:
                    - &cut {devices: [1], mig-enabled: true, mig-devices: &small {1g.10gb: 2}}
                    - &off {devices: [1], mig-enabled: false}
                  mine:
                    - {<<: *cut, devices: [0], mig-devices: {<<: *small, 3g.40gb: 1}}
                    - *off
                """);
    }

    @ParameterizedTest
    @MethodSource("spellings")
    void aFileAsPeopleSaveItGivesTheSameLayout(String text) throws InvalidFileException {
        assertThat(shapes(text, A100)).containsExactly("2 x 1g.10gb + 1 x 3g.40gb", "whole");
    }

    @Test
    void aFilterPassesOverOtherModelsAndSubsystems() throws InvalidFileException {
        assertThat(shapes(CLEAN, new PciModel("10de", "2330", ""))).containsExactly("left alone", "whole");
        assertThat(shapes(CLEAN.replace("0x20B210DE", "0x20B210DE:0x147F10DE"), A100))
                .containsExactly("left alone", "whole");
    }

    @Test
    void aProfileThatKerfCannotCutDoesNotSpoilTheFile() throws InvalidFileException {
        assertThat(shapes(CLEAN.replace("1g.10gb", "1c.2g.20gb"), A100)).startsWith("2 x 1c.2g.20gb + 1 x 3g.40gb");
    }

    static Stream<Arguments> mistakes() {
        return Stream.of(
                arguments("v1", "v2", "line 1: version is \"v2\"; it must be v1"),
                arguments(
                        "mig-configs", "configs", "line 2: configs is unknown; valid keys there: version, mig-configs"),
                arguments("  mine:", "  none: []\n  mine:", "line 3: mig-configs.none is an empty list"),
                arguments("all", "0,1", "line 4: mig-configs.mine[0].devices is \"0,1\"; it must be all, or a list"),
                arguments("0x20B210DE", "20B2", "line 5: mig-configs.mine[0].device-filter[0] is \"20B2\""),
                arguments("true", "false", "line 8: mig-configs.mine[0].mig-devices.1g.10gb asks for partitions"),
                arguments(": 2", ": two", "line 8: mig-configs.mine[0].mig-devices.1g.10gb is \"two\""),
                arguments("3g.40gb", "half", "line 9: mig-configs.mine[0].mig-devices.half is not a profile"),
                arguments("3g.40gb", "1G.10GB", "line 9: mig-configs.mine[0].mig-devices.1G.10GB names the profile"),
                arguments("[1]", "[-1]", "line 10: mig-configs.mine[1].devices[0] is \"-1\""),
                arguments("false", "true", "line 10: mig-configs.mine[1].mig-devices is missing"));
    }

    @ParameterizedTest(name = "{2}")
    @MethodSource("mistakes")
    void aWrongFileGetsItsLineAndCause(String right, String wrong, String message) {
        assertThatThrownBy(() -> shapes(CLEAN.replace(right, wrong), A100))
                .isInstanceOf(InvalidFileException.class)
                .hasMessageStartingWith(message);
    }
}
