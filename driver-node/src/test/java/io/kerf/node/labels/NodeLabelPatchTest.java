package io.kerf.node.labels;

import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.ObjectMetaBuilder;
import java.util.Map;
import org.junit.jupiter.api.Test;

class NodeLabelPatchTest {
    private static final ObjectMeta NODE = new ObjectMetaBuilder()
            .withResourceVersion("7")
            .withLabels(Map.of("v/count", "2", "v/old", "x", "v/present", "true"))
            .withAnnotations(Map.of(
                    "gpu.deckhouse.io/labels", "v/count,v/old", "nfd.node.kubernetes.io/feature-labels", "cpu,w/count"))
            .build();

    @Test
    void writesOnlyWhatDiffersAndRemovesOnlyItsOwn() {
        assertThat(NodeLabelPatch.patch(
                        NODE, "gpu.deckhouse.io/labels", Map.of("v/count", "2", "v/old", "x", "v/present", "true")))
                .isEmpty();
        assertThat(NodeLabelPatch.patch(NODE, "gpu.deckhouse.io/labels", Map.of("v/count", "3", "v/present", "true")))
                .contains("""
                    {"metadata":{"resourceVersion":"7","labels":{"v/old":null,"v/count":"3"},"annotations":{"gpu.deckhouse.io/labels":"v/count"}}}""");
        assertThat(NodeLabelPatch.patch(NODE, "gpu.deckhouse.io/labels", Map.of()))
                .contains("""
            {"metadata":{"resourceVersion":"7","labels":{"v/count":null,"v/old":null},"annotations":{"gpu.deckhouse.io/labels":null}}}""");
    }

    @Test
    void knowsTheLabelsThatFeatureDiscoveryMaintains() {
        assertThat(NodeLabelPatch.areDiscovered(NODE, Map.of("w/count", "1"))).isTrue();
        assertThat(NodeLabelPatch.areDiscovered(NODE, Map.of("v/count", "1"))).isFalse();
        ObjectMeta both =
                new ObjectMetaBuilder(NODE).addToLabels("w/count", "8").build();
        assertThat(NodeLabelPatch.discovered(both)).isEqualTo(Map.of("w/count", "8"));
    }
}
