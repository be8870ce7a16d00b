package io.kerf.node.layout;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import io.kerf.adapter.nvidia.layout.MigPartedFile;
import io.kerf.api.device.PciAddress;
import io.kerf.api.device.ProfileName;
import io.kerf.api.device.Slot;
import io.kerf.api.yaml.InvalidFileException;
import io.kerf.api.yaml.Yaml;
import io.kerf.node.layout.LayoutCheckpoint.Change;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.json.JsonMapper;

/** The first release's code wrote the golden files. Never edit them. */
class StoredLayoutTest {
    private static final Path GOLDEN = Path.of("src/test/resources/layout");

    @TempDir
    Path state;

    static Stream<Arguments> checkpoints() {
        var first = PciAddress.parse("0000:18:00.0");
        var second = PciAddress.parse("0000:2a:00.0");
        var whole = new MigConfig(false, List.of(), List.of());
        var halves = new MigConfig(true, List.of(slot("3g.40gb", 0), slot("3g.40gb", 4)), List.of());
        var halfMade = new MigConfig(true, List.of(slot("1g.10gb+me", 6)), List.of(slot("2g.20gb", 0)));
        var split = new ResolvedLayout("split", "0123456789", Map.of(first, whole, second, halves));
        var next = new ResolvedLayout("all-3g.40gb", "", Map.of(first, halves, second, halves));
        var change = new Change(next, List.of(first), 1767225600, Map.of(), "");
        var applied = LayoutCheckpoint.EMPTY.requested("split", true).succeeded(split);
        var draining = applied.requested("all-3g.40gb", true).with(change);
        var failed = draining.with(change.begun(Map.of(first, halfMade)).awaitingEndOf("boot-1"))
                .failed(next, "no systemd");
        return Stream.of(
                arguments("applied.json", applied),
                arguments("draining.json", draining),
                arguments("failed.json", failed));
    }

    private static Slot slot(String profile, int start) {
        return new Slot(ProfileName.of(profile), start);
    }

    @ParameterizedTest
    @MethodSource("checkpoints")
    void theFirstReleasesFileIsReadWhole(String golden, LayoutCheckpoint checkpoint) throws IOException {
        Files.copy(GOLDEN.resolve(golden), state.resolve("layout.json"));
        assertThat(new LayoutCheckpointStore(state.resolve("layout.json")).read())
                .isEqualTo(checkpoint.predatingRelease(checkpoint.change() == null));
    }

    @ParameterizedTest
    @MethodSource("checkpoints")
    void theFileIsTheFirstReleasesWithAVersion(String golden, LayoutCheckpoint checkpoint) throws IOException {
        new LayoutCheckpointStore(state.resolve("layout.json")).save(checkpoint);
        assertThat(JsonMapper.shared().readTree(state.resolve("layout.json")))
                .isEqualTo(JsonMapper.shared()
                        .readTree(GOLDEN.resolve(golden))
                        .asObject()
                        .put("version", 1));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                "null",
                "{\"request\":",
                "{\"request\":\"a\"}",
                "{\"version\":2,\"request\":\"a\",\"handedOver\":true}"
            })
    void aFileThatCannotBeReadPermitsNothing(String text) throws IOException {
        Files.writeString(state.resolve("layout.json"), text);
        assertThat(new LayoutCheckpointStore(state.resolve("layout.json")).read())
                .isEqualTo(LayoutCheckpoint.EMPTY);
    }

    @Test
    void aLayoutKeepsTheDigestThatTheFirstReleaseStored() throws IOException, InvalidFileException {
        assertThat(MigPartedFile.read(Yaml.read(Files.readString(GOLDEN.resolve("config.yaml")))))
                .extracting(layout -> layout.name() + " " + LayoutDigest.of(layout))
                .containsExactlyElementsOf(Files.readAllLines(GOLDEN.resolve("digests.txt")));
    }
}
