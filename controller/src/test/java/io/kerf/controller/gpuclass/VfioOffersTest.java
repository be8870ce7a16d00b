package io.kerf.controller.gpuclass;

import static io.kerf.controller.Fixtures.ALL_GATES;
import static io.kerf.controller.Fixtures.H100;
import static io.kerf.controller.Fixtures.catalog;
import static io.kerf.controller.Fixtures.gpuClass;
import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.controller.Fixtures.Card;
import io.kerf.controller.gpuclass.Catalog.Lookup.Found;
import io.kerf.controller.snapshot.Gpu;
import io.kerf.kube.config.VfioOffer;
import io.kerf.kube.config.VfioOffer.Mode;
import io.kerf.kube.v1alpha1.GPUClass;
import java.util.List;
import org.junit.jupiter.api.Test;

class VfioOffersTest {
    private static final Gpu USUAL = new Card(H100, 0).build();
    private static final Gpu KEPT = new Card(H100.forPassthroughOnly(), 1).build();

    private final Catalog catalog = catalog(
            ALL_GATES,
            List.of(USUAL, KEPT),
            gpuClass("plain", "{}"),
            gpuClass("both", "{offers: [Whole, MIG, MPS, VFIO]}"),
            gpuClass("vm", "{offers: [VFIO]}"));

    @Test
    void onlyTheWholeCardsOfAClassWithVfioTellTheNodeSo() {
        assertThat(catalog.offers().stream()
                        .flatMap(offer -> DeviceClasses.of(offer, ALL_GATES).getSpec().getConfig().stream())
                        .flatMap(config -> VfioOffer.read(config.getOpaque().getParameters()).stream()))
                .containsExactlyInAnyOrder(new VfioOffer("both", Mode.ON_REQUEST), new VfioOffer("vm", Mode.ALWAYS));
    }

    @Test
    void aCardKeptForVirtualMachinesGoesOnlyWhereNoContainerCanGetIt() {
        assertThat(found("vm").supplies()).extracting(NodeCapacity::capacity).containsExactly(2);
        assertThat(found("both").supplies()).extracting(NodeCapacity::capacity).containsExactly(1);
        assertThat(found("both").supplies()).extracting(NodeCapacity::ofShape).containsExactly(2);
        assertThat(catalog.shares(KEPT)).isEmpty();
        assertThat(selectors("vm")).anyMatch(each -> each.endsWith("deviceType in [\"physical\", \"vfio\"]"));
        assertThat(selectors("both")).anyMatch(each -> each.endsWith("deviceType == \"physical\""));
    }

    @Test
    void aClassWhoseCardsAreAllKeptSaysWhatWouldServeThem() {
        GPUClass both = gpuClass("both", "{offers: [Whole, VFIO]}");

        assertThat(catalog(ALL_GATES, List.of(KEPT), both)
                        .outcomeOf(both)
                        .orElseThrow()
                        .problem()
                        .message())
                .contains("VFIO without Whole");
    }

    private Found found(String name) {
        return (Found) catalog.find(name);
    }

    private List<String> selectors(String name) {
        return DeviceClasses.of(found(name).offer(), ALL_GATES).getSpec().getSelectors().stream()
                .map(selector -> selector.getCel().getExpression())
                .toList();
    }
}
