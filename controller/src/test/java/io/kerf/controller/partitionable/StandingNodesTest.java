package io.kerf.controller.partitionable;

import static io.kerf.controller.Fixtures.A30;
import static io.kerf.controller.Fixtures.ALL_GATES;
import static io.kerf.controller.Fixtures.H100;
import static io.kerf.controller.Fixtures.T4;
import static io.kerf.controller.Fixtures.gpuClass;
import static io.kerf.controller.Fixtures.slot;
import static io.kerf.controller.Fixtures.whole;
import static io.kerf.controller.Snapshots.held;
import static java.util.stream.Collectors.toSet;
import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.controller.Fixtures;
import io.kerf.controller.Fixtures.Card;
import io.kerf.controller.Snapshots;
import io.kerf.controller.capacity.NodeAvailability;
import io.kerf.controller.gpuclass.Catalog;
import io.kerf.controller.snapshot.AllocatedClaim;
import io.kerf.controller.snapshot.Gpu;
import io.kerf.controller.snapshot.NodeSnapshot;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class StandingNodesTest {
    private static final List<Gpu> MODELS = List.of(
            new Card(H100, 0).build(),
            new Card(A30, 1).build(),
            new Card(H100, 2).labelled("team", "red").build());
    private static final Catalog CATALOG = Fixtures.catalog(
            ALL_GATES,
            MODELS,
            gpuClass("gpu", "{offers: [Whole, MIG]}"),
            gpuClass("red", "{offers: [MIG], selector: {matchLabels: {team: red}}}"));

    private static CuttableNode node(String name, Card gpu, AllocatedClaim... claims) {
        return CuttableNode.of(Snapshots.availability(List.of(gpu.on(name).build()), CATALOG, claims), CATALOG)
                .orElseThrow();
    }

    private static CuttableNode idle(String name) {
        return node(name, new Card(H100, 0));
    }

    private static CuttableNode cut(String name) {
        return node(name, new Card(H100, 0), held(slot(0, "1g.10gb", 0)));
    }

    @Test
    void aNodeIsCuttableOnlyIfAClassWouldCutOneOfItsGpus() {
        Catalog wholeOnly = Fixtures.catalog(ALL_GATES, MODELS, gpuClass("gpu", "{offers: [Whole]}"));

        assertThat(CuttableNode.of(Snapshots.availability(Fixtures.node(H100, 2), wholeOnly), wholeOnly))
                .isEmpty();
        assertThat(CuttableNode.of(Snapshots.availability(Fixtures.node(T4, 2), CATALOG), CATALOG))
                .isEmpty();
    }

    @Test
    void cutGpusComeFirstButOneNodeKeepsRoomForTheLargestProfile() {
        assertThat(StandingNodes.choose(List.of(), List.of(idle("a"), idle("b"), cut("x"), cut("y"), cut("z")), 3))
                .containsExactlyInAnyOrder("a", "x", "y");
    }

    @Test
    void eachModelAndClassIsCovered() {
        List<CuttableNode> others = List.of(
                idle("d"), node("a30", new Card(A30, 0)), node("red", new Card(H100, 0).labelled("team", "red")));

        assertThat(StandingNodes.choose(List.of(idle("a"), idle("b"), idle("c")), others, 3))
                .containsExactlyInAnyOrder("a", "a30", "red");
    }

    @Test
    void aNodeThatIsFullSickOrCordonedIsPassedOver() {
        NodeSnapshot node =
                Snapshots.snapshot(List.of(new Card(H100, 0).on("cordoned").build()));
        var cordoned = new NodeSnapshot(node.name(), node.inventory(), List.of(), new NodeSnapshot.Status(true, false));
        List<CuttableNode> useless = List.of(
                node("full", new Card(H100, 0), held(whole(0))),
                node("sick", new Card(H100, 0).sick()),
                CuttableNode.of(NodeAvailability.of(cordoned, CATALOG), CATALOG).orElseThrow());

        assertThat(StandingNodes.choose(List.of(), useless, 3)).isEmpty();
        assertThat(StandingNodes.choose(useless, List.of(idle("a"), idle("b"), idle("c")), 3))
                .containsExactlyInAnyOrder("a", "b", "c");
    }

    @Test
    void betterPackingAloneIsNotWorthAChange() {
        assertThat(StandingNodes.choose(List.of(idle("a"), idle("b")), List.of(cut("x")), 2))
                .containsExactlyInAnyOrder("a", "b");
    }

    @Test
    void choosingAgainInAnyOrderChangesNothing() {
        var random = new Random(1);
        for (int round = 0; round < 2000; round++) {
            List<CuttableNode> fleet = new ArrayList<>();
            for (int i = 0; i < 12; i++) {
                Set<String> kinds = IntStream.range(0, random.nextInt(4))
                        .mapToObj(_ -> "kind-" + random.nextInt(8))
                        .collect(toSet());
                fleet.add(new CuttableNode("node-" + i, kinds, random.nextInt(8), random.nextInt(2)));
            }
            int size = 1 + random.nextInt(6);
            int open = random.nextInt(12);
            List<String> chosen = StandingNodes.choose(fleet.subList(0, open), fleet.subList(open, 12), size);
            Collections.shuffle(fleet, random);

            assertThat(chosen).hasSizeLessThanOrEqualTo(size).doesNotHaveDuplicates();
            assertThat(StandingNodes.choose(
                            fleet.stream()
                                    .filter(node -> chosen.contains(node.name()))
                                    .toList(),
                            fleet.stream()
                                    .filter(node -> !chosen.contains(node.name()))
                                    .toList(),
                            size))
                    .containsExactlyInAnyOrderElementsOf(chosen);
        }
    }
}
