package io.kerf.controller.slices;

import static io.kerf.controller.Fixtures.H100;
import static io.kerf.controller.Fixtures.T4;
import static io.kerf.controller.Fixtures.node;
import static io.kerf.controller.Fixtures.version;
import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.NodeBuilder;
import io.fabric8.kubernetes.api.model.resource.v1.Device;
import io.fabric8.kubernetes.api.model.resource.v1.ResourceSlice;
import io.kerf.controller.Fixtures;
import io.kerf.controller.gpuclass.Catalog;
import io.kerf.controller.snapshot.Gpu;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

class TemplatePoolTest {
    private static final Catalog CATALOG = Plans.defaultCatalog(version(36, 3), node(H100, 1));

    @Test
    void eachInstanceTypeThatCanBeCutHasOneAfterItsFullestNode() {
        Map<String, List<Gpu>> gpus = Map.of(
                "a",
                node(H100, 7),
                "b",
                node(H100, 8),
                "c",
                node(T4, 4),
                "d",
                List.of(),
                "e",
                node(H100, 8),
                "f",
                node(H100, 1));
        List<Node> nodes = List.of(
                typed("a", "Large_8"),
                typed("b", "Large_8"),
                typed("c", "small"),
                typed("d", "cpu"),
                typed("e", ""),
                typed("f", "large.8"));

        List<TemplatePool> pools = TemplatePool.of(nodes, gpus::get, CATALOG);

        assertThat(pools)
                .map(pool -> pool.instanceType() + " " + pool.gpus().size() + " " + pool.withWholeGpus())
                .containsExactly("Large_8 8 true", "large.8 1 false");
        assertThat(pools)
                .map(TemplatePool::name)
                .doesNotHaveDuplicates()
                .allMatch(name -> name.matches("templates/[a-z0-9-]+"));
    }

    @Test
    void itHasAsManyOfEachProfileAsANodeHoldsAndOnlyATemplateReachesThem() {
        var pool = new TemplatePool("large", node(H100, 8), true, CATALOG);
        List<ResourceSlice> slices = pool.update(List.of()).creates();

        assertThat(slices.stream()
                        .flatMap(slice -> slice.getSpec().getDevices().stream())
                        .collect(Collectors.groupingBy(TemplatePoolTest::profile, Collectors.counting())))
                .isEqualTo(Map.of(
                        "1g.10gb",
                        56L,
                        "1g.10gb+me",
                        8L,
                        "1g.20gb",
                        32L,
                        "2g.20gb",
                        24L,
                        "3g.40gb",
                        16L,
                        "4g.40gb",
                        8L,
                        "7g.80gb",
                        8L,
                        "",
                        8L));
        assertThat(slices).allSatisfy(slice -> {
            assertThat(slice.getSpec().getNodeName()).isNull();
            assertThat(slice.getSpec().getSharedCounters()).isEmpty();
            assertThat(slice.getSpec().getDevices())
                    .hasSizeLessThanOrEqualTo(128)
                    .allMatch(device -> device.getConsumesCounters().isEmpty());
            assertThat(slice.getSpec().getNodeSelector().getNodeSelectorTerms())
                    .singleElement()
                    .satisfies(term -> assertThat(term.getMatchExpressions())
                            .map(each -> each.getKey() + " " + each.getOperator() + " " + each.getValues())
                            .containsExactly(
                                    "cluster-autoscaler.kubernetes.io/template-node In [true]",
                                    "node.kubernetes.io/instance-type In [large]"));
        });
        assertThat(pool.update(slices)).isEqualTo(new PoolUpdate(List.of(), List.of(), List.of()));
    }

    @Test
    void itHasTheSharedMigDevicesToo() {
        Catalog shared =
                Fixtures.catalog(version(36, 3), node(H100, 1), Fixtures.gpuClass("gpu", "{offers: [MIG, MPS]}"));

        assertThat(new TemplatePool("large", node(H100, 1), false, shared)
                        .update(List.of())
                        .creates())
                .flatMap(slice -> slice.getSpec().getDevices())
                .filteredOn(device -> device.getName().endsWith("-mps"))
                .hasSize(19);
    }

    private static String profile(Device device) {
        return device.getAttributes().get("migProfile").getString();
    }

    private static Node typed(String name, String type) {
        return new NodeBuilder()
                .withNewMetadata()
                .withName(name)
                .addToLabels("node.kubernetes.io/instance-type", type)
                .endMetadata()
                .build();
    }
}
