package io.kerf.controller.gpuclass;

import static io.kerf.controller.Fixtures.A30;
import static io.kerf.controller.Fixtures.ALL_GATES;
import static io.kerf.controller.Fixtures.H100;
import static io.kerf.controller.Fixtures.catalog;
import static io.kerf.controller.Fixtures.gpuClass;
import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.api.Names;
import io.kerf.controller.Fixtures.Card;
import io.kerf.controller.snapshot.Gpu;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class NodeKindsTest {
    private final List<Gpu> fleet = new ArrayList<>(IntStream.range(0, 100)
            .mapToObj(i -> new Card(H100, i % 3)
                    .on("node-" + i)
                    .labelled("rack", "r" + i)
                    .build())
            .toList());

    @Test
    void nodesThatNoClassTellsApartAreOneKind() {
        fleet.add(new Card(H100, 0).on("sick").sick().build());

        assertThat(kinds()).hasSize(1);
    }

    @Test
    void whateverChangesASupplyMakesAnotherKind() {
        fleet.add(new Card(H100, 0)
                .on("vendor")
                .labelled(Names.VENDOR_LABEL, "other")
                .build());
        fleet.add(new Card(A30, 0).on("model").build());
        fleet.add(new Card(H100, 0).on("cut").withFixed("1g.10gb", 0).build());
        fleet.add(new Card(H100, 0).on("selected").labelled("team", "a").build());
        fleet.add(new Card(H100, 0).on("two").build());
        fleet.add(new Card(H100, 1).on("two").build());

        assertThat(kinds())
                .map(node -> node.getFirst().node())
                .hasSize(6)
                .contains("vendor", "model", "cut", "selected", "two");
    }

    private Collection<List<Gpu>> kinds() {
        Catalog catalog =
                catalog(ALL_GATES, fleet, gpuClass("gpu", "{}"), gpuClass("a", "{selector: {matchLabels: {team: a}}}"));
        return NodeKinds.oneOfEach(fleet, catalog.offers());
    }
}
