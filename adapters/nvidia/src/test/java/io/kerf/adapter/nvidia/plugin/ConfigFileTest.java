package io.kerf.adapter.nvidia.plugin;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.kerf.api.device.Strategy;
import io.kerf.api.plugin.MigStrategy;
import io.kerf.api.plugin.PluginPolicy;
import io.kerf.api.plugin.PluginPolicy.Sharing;
import io.kerf.api.yaml.InvalidFileException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

class ConfigFileTest {
    private static final String CLEAN = """
        version: v1
        flags:
          migStrategy: mixed
        sharing:
          timeSlicing:
            renameByDefault: true
            resources:
              - name: nvidia.com/gpu
                replicas: 4
              - name: nvidia.com/mig-1g.10gb
                replicas: 4
        """;

    private final List<String> notes = new ArrayList<>();

    private PluginPolicy read(String text) throws InvalidFileException {
        return ConfigFile.read(text, MigStrategy.SINGLE, notes::add);
    }

    static Stream<String> asPeopleSaveIt() {
        return Stream.of(
                CLEAN,
                CLEAN.replace("\n", "\r\n"),
                "\uFEFF" + CLEAN,
                "\uFEFF# Für die Inferenz\r\n---\r\n" + CLEAN.replace("\n", "  # why\r\n"),
                CLEAN.replace(": 4", ": \"4\"").replace("true", "'true'"),
                CLEAN.replaceFirst(": 4", ": &n 4").replace("replicas: 4", "replicas: *n"),
                CLEAN.replace("nvidia.com/", "").replace("version: v1\n", ""),
                """
                {"version": "v1", "flags": {"migStrategy": "mixed"},
                \t"sharing": {"timeSlicing": {"renameByDefault": true, "resources": [
                \t\t{"name": "nvidia.com/gpu", "replicas": 4}, {"name": "nvidia.com/mig-1g.10gb", "replicas": 4}]}}}
                """,
                """
                flags: {migStrategy: mixed}
                sharing:
                  timeSlicing:
                    renameByDefault: yes
                    resources:
                      - &whole {name: nvidia.com/gpu, replicas: 4}
                      - {<<: *whole, name: nvidia.com/mig-1g.10gb}
                """);
    }

    @ParameterizedTest
    @MethodSource("asPeopleSaveIt")
    void readsTheSameHoweverItWasSaved(String text) throws InvalidFileException {
        var replicas = Map.of("nvidia.com/gpu", 4, "nvidia.com/mig-1g.10gb", 4);
        assertThat(read(text))
                .isEqualTo(new PluginPolicy(
                        MigStrategy.MIXED, new Sharing(Strategy.TIME_SLICING, replicas, 1, true, false), false));
        assertThat(notes).isEmpty();
    }

    @Test
    void takesEveryDocumentedKeyAndTellsWhichChangeNothing() throws InvalidFileException {
        PluginPolicy policy = read("""
            version: v1
            flags:
              failOnInitError: true
              nvidiaDriverRoot: /run/nvidia/driver
              gdsEnabled: false
              mofedEnabled: true
              plugin: {deviceListStrategy: [envvar, cdi-cri], deviceIDStrategy: uuid, sharedDevicesAllocationPolicy: packed}
              gfd: {oneshot: false, sleepInterval: 60s}
              inventedLater: 1
            resources: {gpus: [{pattern: "*", name: gpu}]}
            imex: {channelIDs: [], required: false}
            sharing:
              timeSlicing: {}
              mps:
                failRequestsGreaterThanOne: false
                resources: [{name: nvidia.com/gpu, replicas: 10, devices: all}]
            """);

        assertThat(policy)
                .isEqualTo(new PluginPolicy(
                        MigStrategy.SINGLE,
                        new Sharing(Strategy.MPS, Map.of("nvidia.com/gpu", 10), 1, false, true),
                        true));
        assertThat(notes)
                .map(note -> note.substring(0, note.indexOf(" has no effect")))
                .containsExactly(
                        "line 6: flags.mofedEnabled",
                        "line 9: flags.inventedLater",
                        "line 10: resources",
                        "line 16: sharing.mps.resources[0].devices",
                        "line 15: sharing.mps.failRequestsGreaterThanOne");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        version: v1          | version: v2         | line 1: version is "v2"
        mixed                | both                | line 3: flags.migStrategy is "both"; it must be one of none, single, mixed
        timeSlicing          | timeSlice           | line 5: sharing.timeSlice is unknown
        true                 | perhaps             | line 6: sharing.timeSlicing.renameByDefault is "perhaps"
        replicas: 4          | replicas: 1         | line 9: sharing.timeSlicing.resources[0].replicas is "1"; it must be a whole number from 2
        replicas: 4          | replicas: 2.5       | line 9: sharing.timeSlicing.resources[0].replicas is "2.5"
        replicas: 4          | replica: 4          | line 9: sharing.timeSlicing.resources[0].replica is unknown
        mig-1g.10gb          | gpu                 | line 10: sharing.timeSlicing.resources[1].name names a resource that is listed
        name: nvidia.com/gpu | 'name: "nvidia'     | not valid YAML
        """)
    void aWrongFileGetsItsLineAndCause(String right, String wrong, String message) {
        assertThatThrownBy(() -> read(CLEAN.replace(right, wrong).replace("\n", "\r\n")))
                .isInstanceOf(InvalidFileException.class)
                .hasMessageContaining(message);
    }

    @Test
    void aNodeSharesInOneWayAndMpsHasFewerReplicas() {
        assertThatThrownBy(() -> read(CLEAN + "  mps: {resources: [{name: gpu, replicas: 2}]}"))
                .hasMessageStartingWith("line 12: sharing.mps cannot be set beside");
        assertThatThrownBy(() -> read(CLEAN.replace("timeSlicing", "mps").replace(": 4", ": 49")))
                .hasMessageContaining("from 2 to 48");
    }
}
