package io.kerf.controller.webhook.policy;

import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.NodeBuilder;
import io.fabric8.kubernetes.api.model.Quantity;
import io.fabric8.kubernetes.api.model.admissionregistration.v1.MatchCondition;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class ReplicaPolicyTest {
    private static final String GPU = "nvidia.com/gpu";
    private static final String LIMIT = GPU + ".max-per-container";

    private static Node node(String name, String resource, Map<String, String> labels) {
        return new NodeBuilder()
                .withNewMetadata()
                .withName(name)
                .withLabels(labels)
                .endMetadata()
                .withNewStatus()
                .addToCapacity(resource, new Quantity("4"))
                .endStatus()
                .build();
    }

    @Test
    void nodesThatOfferTheSameFormAPoolWithAllTheirLabels() {
        List<NodePool> pools = NodePool.of(
                List.of(
                        node("a", GPU, Map.of(LIMIT, "1", "zone", "east")),
                        node("b", GPU, Map.of(LIMIT, "1")),
                        node("whole", GPU, Map.of()),
                        node("plain", "cpu", Map.of())),
                2);
        assertThat(pools).hasSize(2);
        assertThat(pools.getFirst().capacity()).isEqualTo(Map.of(GPU, 4L));
        assertThat(pools.getLast().limited()).containsExactly(GPU);
        assertThat(pools.getLast().capacity()).isEmpty();
        assertThat(pools.getLast().labels())
                .isEqualTo(Map.of(LIMIT, List.of("1"), "zone", List.of("-", "east"), "/name", List.of("a", "b")));
    }

    @Test
    void aLargeFleetFitsAndKeepsTheLabelsOfItsPools() {
        List<Node> fleet = IntStream.range(0, 5000)
                .mapToObj(number ->
                        node("n" + number, GPU, Map.of(LIMIT, "1", "host", "n" + number, "pool", "p" + number % 2)))
                .toList();
        assertThat(ReplicaPolicy.of(fleet).getVariables().get(1).getExpression())
                .hasSizeLessThan(ReplicaPolicy.MAX_CHARACTERS)
                .contains("\"host\":[]", "\"pool\":[\"p0\",\"p1\"]");
    }

    @Test
    void whereNoNodeLimitsAnythingThePolicyMatchesNothing() {
        assertThat(ReplicaPolicy.of(List.of(node("whole", GPU, Map.of()))).getMatchConditions())
                .map(MatchCondition::getExpression)
                .containsExactly("false");
    }
}
