package io.kerf.controller.capacity;

import static io.kerf.controller.Fixtures.ALL_GATES;
import static io.kerf.controller.Fixtures.H100;
import static io.kerf.controller.Fixtures.catalog;
import static io.kerf.controller.Fixtures.gpuClass;
import static io.kerf.controller.Fixtures.node;
import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.controller.gpuclass.Catalog;
import io.kerf.controller.gpuclass.Count;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;

class CapacityTotalsTest {
    @Test
    void theRunningSumsAreThoseOfTheNodesWhateverCameAndWent() {
        Catalog catalog = catalog(ALL_GATES, node(H100, 1), gpuClass("gpu", "{}"));
        var random = new Random(1);
        var totals = new CapacityTotals();
        Map<String, NodeAvailability> nodes = new HashMap<>();

        for (int step = 0; step < 300; step++) {
            String node = "node-" + random.nextInt(4);
            if (random.nextInt(3) == 0) {
                totals.remove(node);
                nodes.remove(node);
            } else {
                Map<String, Count> counts = new HashMap<>();
                for (String name : List.of("gpu", "gpu-1g10gb", "of-a-deleted-class")) {
                    if (random.nextBoolean()) {
                        counts.put(name, new Count(8, random.nextInt(9)));
                    }
                }
                var availability = new NodeAvailability(node, List.of(), List.of(), counts, true);
                totals.put(availability);
                nodes.put(node, availability);
            }

            assertThat(totals.nodes()).containsExactlyInAnyOrderElementsOf(nodes.values());
            assertThat(totals.totals(catalog)).isEqualTo(NodeAvailability.total(nodes.values(), catalog));
        }
    }
}
