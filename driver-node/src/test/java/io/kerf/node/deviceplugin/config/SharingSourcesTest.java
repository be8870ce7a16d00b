package io.kerf.node.deviceplugin.config;

import static io.kerf.api.plugin.MigStrategy.MIXED;
import static io.kerf.api.plugin.MigStrategy.NONE;
import static io.kerf.api.plugin.MigStrategy.SINGLE;
import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fabric8.kubernetes.api.model.ConfigMapBuilder;
import io.kerf.adapter.nvidia.plugin.NvidiaPluginScheme;
import io.kerf.api.adapter.AdapterException;
import io.kerf.api.adapter.DevicePluginScheme;
import io.kerf.api.device.Strategy;
import io.kerf.api.layout.GpuLayout;
import io.kerf.api.layout.Layout;
import io.kerf.api.layout.LayoutRule;
import io.kerf.api.plugin.PluginPolicy;
import io.kerf.api.plugin.PluginPolicy.Sharing;
import io.kerf.node.cluster.ConfigFiles;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Base64;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class SharingSourcesTest {
    private static final DevicePluginScheme SCHEME = new NvidiaPluginScheme(Path.of("no-sys"), Instant.EPOCH);
    private static final String FILE_LABEL = "nvidia.com/device-plugin.config";
    private static final String CHART = """
        migStrategy: single
        defaultFile: ""
        groups:
          - {name: small, nodeSelector: {pool: a, size: small}, sharing: MPS, replicas: 8}
          - {name: sliced, nodeSelector: {pool: a}, sharing: TimeSlicing, renameByDefault: true}
          - {name: cut, nodeSelector: {pool: b}, sharing: MIG, migLayout: all-balanced}
        """;
    private static final Map<String, String> FILES =
            Map.of("plain", "flags: {migStrategy: none}", "default", "version: v1", "broken", "\n\nversion: [v1]");

    private static SharingGroup choose(Map<String, String> labels, String nodeGroup)
            throws InvalidGroupException, AdapterException {
        return new SharingSources(labels, CHART, "mine", FILES, nodeGroup).choose(SCHEME);
    }

    private static SharingGroup ofNodeGroup(String gpu) throws InvalidGroupException, AdapterException {
        return choose(Map.of("node.deckhouse.io/group", "gpus"), gpu);
    }

    @Test
    void theMostParticularSourceWins() throws InvalidGroupException, AdapterException {
        String nodeGroup = "{sharing: Exclusive}";
        assertThat(choose(Map.of(FILE_LABEL, "plain", "pool", "a"), nodeGroup).policy())
                .isEqualTo(new PluginPolicy(NONE, null, false));
        assertThat(choose(Map.of("pool", "a", "size", "small"), nodeGroup).label())
                .isEqualTo("chart.small");
        assertThat(ofNodeGroup(nodeGroup).label()).isEqualTo("nodegroup.gpus");
        assertThat(choose(Map.of(), null).label()).isEqualTo("file.default");
        assertThat(new SharingSources(Map.of(), CHART.replace("\"\"", "plain"), "mine", FILES, null)
                        .choose(SCHEME)
                        .label())
                .isEqualTo("file.plain");
        assertThat(new SharingSources(Map.of(), CHART, "", null, null)
                        .choose(SCHEME)
                        .policy())
                .isEqualTo(new PluginPolicy(SINGLE, null, false));
    }

    private static SharingGroup withFiles(String fallbacks, String... names)
            throws InvalidGroupException, AdapterException {
        Map<String, String> files = Stream.of(names).collect(toMap(name -> name, _ -> "version: v1"));
        return new SharingSources(Map.of(), CHART + "fallbackStrategies: " + fallbacks, "mine", files, null)
                .choose(SCHEME);
    }

    @Test
    void whereNoFileIsNamedTheOneCalledDefaultAppliesOrElseTheOnlyOne() throws InvalidGroupException, AdapterException {
        assertThat(withFiles("null", "default", "other").label()).isEqualTo("file.default");
        assertThat(withFiles("null", "other").label()).isEqualTo("file.other");
        assertThat(withFiles("[named, empty]", "other").label()).isEqualTo("default");
        assertThat(withFiles("[empty, named]", "default").label()).isEqualTo("default");
    }

    @Test
    void aNodeForWhichNoFileCanBeChosenSaysSo() throws InvalidGroupException, AdapterException {
        assertThat(withFiles("null", "a", "b").notes())
                .singleElement()
                .asString()
                .startsWith("none of the files [a, b] in ConfigMap mine applies");
        assertThat(withFiles("[named, single, empty]", "a", "b").notes()).isEmpty();
        assertThatThrownBy(() -> new SharingSources(Map.of(), CHART, "mine", null, null).choose(SCHEME))
                .hasMessageContaining("there is no ConfigMap mine");
    }

    @Test
    void aChartGroupSharesEveryResourceAlike() throws InvalidGroupException, AdapterException {
        assertThat(choose(Map.of("pool", "a"), null).policy())
                .isEqualTo(
                        new PluginPolicy(SINGLE, new Sharing(Strategy.TIME_SLICING, Map.of(), 4, true, false), false));
        SharingGroup cut = choose(Map.of("pool", "b"), null);
        assertThat(cut.policy()).isEqualTo(new PluginPolicy(MIXED, null, false));
        assertThat(cut.layout()).isEqualTo(Layout.named("all-balanced"));
    }

    @Test
    void aNodeGroupMeansWhatItDoesInDeckhouse() throws InvalidGroupException, AdapterException {
        SharingGroup sliced = ofNodeGroup("{sharing: TimeSlicing, timeSlicing: {partitionCount: 6.0}}");
        assertThat(sliced.policy().sharing()).isEqualTo(new Sharing(Strategy.TIME_SLICING, Map.of(), 6, false, true));
        assertThat(sliced.layout()).isEqualTo(Layout.named("all-disabled"));
        assertThat(ofNodeGroup("{sharing: MIG}").layout()).isEqualTo(Layout.named("all-1g.5gb"));

        String custom = """
            {sharing: MIG, mig: {partedConfig: custom, customConfigs: [
              {index: 1, slices: [{profile: 1g.10gb.me}, {profile: 2g.20gb, count: 3}]}]}}""";
        Layout layout = ofNodeGroup(custom).layout();
        assertThat(layout.rules())
                .map(LayoutRule::shape)
                .containsExactly(GpuLayout.WHOLE, GpuLayout.of(Map.of("1g.10gb+me", 1, "2g.20gb", 3)));
        assertThat(ofNodeGroup(custom.replace("count: 3", "count: 2")).layout().name())
                .startsWith("custom-")
                .isNotEqualTo(layout.name());
    }

    @Test
    void anErrorSaysWhereItIs() {
        assertThatThrownBy(() -> choose(Map.of(FILE_LABEL, "broken"), null))
                .hasMessage("broken in ConfigMap mine, line 3: version is a list; it must be v1");
        assertThatThrownBy(() -> choose(Map.of(FILE_LABEL, "typo"), null))
                .hasMessageEndingWith("asks for the file typo, but ConfigMap mine has only [broken, default, plain]");
        assertThatThrownBy(
                        () -> new SharingSources(Map.of(FILE_LABEL, "plain"), CHART, "mine", null, null).choose(SCHEME))
                .hasMessageContaining("there is no ConfigMap mine");
        assertThatThrownBy(() -> ofNodeGroup("{sharing: MIG, mig: {partedConfig: custom}}"))
                .hasMessageStartingWith("NodeGroup gpus: spec.gpu.mig.customConfigs is missing");
    }

    @Test
    void aFileThatKubectlStoredAsBinaryIsReadToo() {
        byte[] saved = "\uFEFFversion: v1\r\n".getBytes(StandardCharsets.UTF_16LE);
        var map = new ConfigMapBuilder()
                .addToBinaryData("wide", Base64.getEncoder().encodeToString(saved))
                .build();
        assertThat(ConfigFiles.of(map)).containsEntry("wide", "version: v1\r\n");
    }
}
