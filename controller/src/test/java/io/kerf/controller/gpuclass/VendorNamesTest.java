package io.kerf.controller.gpuclass;

import static io.kerf.controller.Fixtures.A30;
import static io.kerf.controller.Fixtures.ALL_GATES;
import static io.kerf.controller.Fixtures.H100;
import static io.kerf.controller.Fixtures.NO_GATES;
import static io.kerf.controller.Fixtures.NVIDIA;
import static io.kerf.controller.Fixtures.gpuClass;
import static io.kerf.controller.Fixtures.node;
import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.Condition;
import io.fabric8.kubernetes.api.model.resource.v1.DeviceClassSpec;
import io.kerf.api.Names;
import io.kerf.api.device.DeviceName;
import io.kerf.api.device.ProfileName;
import io.kerf.api.device.Strategy;
import io.kerf.controller.Fixtures;
import io.kerf.controller.Fixtures.Card;
import io.kerf.controller.gpuclass.Catalog.Lookup;
import io.kerf.controller.scheduler.Features;
import io.kerf.controller.slices.UnpublishedDevice;
import io.kerf.controller.snapshot.Gpu;
import io.kerf.kube.v1alpha1.GPUClass;
import io.kerf.kube.v1alpha1.GPUClassStatus;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class VendorNamesTest {
    private static final String CARD = "nvidia.com/gpu";

    private Features features = ALL_GATES;
    private List<Gpu> fleet = node(A30, 2);
    private Map<String, String> rivals = Map.of();
    private GPUClass behind = gpuClass("gpu", "{offers: [Whole, MIG, MPS, VFIO]}");

    @Test
    void eachExclusiveOfferGetsADeviceClassWithTheVendorsName() {
        assertThat(aliases())
                .map(alias -> alias.name() + " " + spec(alias).getExtendedResourceName())
                .containsExactly(
                        "nvidia.gpu nvidia.com/gpu",
                        "nvidia.gpu-1g6gb nvidia.com/mig-1g.6gb",
                        "nvidia.gpu-1g6gb-me nvidia.com/mig-1g.6gb.me",
                        "nvidia.gpu-2g12gb nvidia.com/mig-2g.12gb",
                        "nvidia.gpu-2g12gb-me nvidia.com/mig-2g.12gb.me",
                        "nvidia.gpu-4g24gb nvidia.com/mig-4g.24gb");
        assertThat(aliases()).allMatch(alias -> spec(alias).getConfig().isEmpty());
        assertThat(condition().getReason()).isEqualTo("Native");
    }

    @ParameterizedTest
    @CsvSource({"34, true, false", "35, false, false", "35, true, true", "38, true, true", "45, true, true"})
    void theyAvoidAStaleNameWhereTheSchedulerWouldNot(int minor, boolean gates, boolean avoids) {
        features = new Features(minor, 0, gates ? ALL_GATES.gates() : Set.of());
        String term = " && !has(device.attributes[\"gpu.deckhouse.io\"].staleResourceName)";

        assertThat(aliases())
                .isNotEmpty()
                .allMatch(alias -> spec(alias)
                                .getSelectors()
                                .getFirst()
                                .getCel()
                                .getExpression()
                                .endsWith(term)
                        == avoids);
        assertThat(spec(found("gpu.deckhouse.io/gpu").offer()).toString()).doesNotContain("staleResourceName");
    }

    @Test
    void onlyTheExclusiveDevicesOfAStaleNameAreMarked() {
        Gpu gpu = fleet.getFirst().with(VendorSettings.of(NVIDIA).among(Set.of(CARD, "nvidia.com/mig-2g.12gb")));

        assertThat(gpu.potentialDevices(features).stream()
                        .flatMap(id -> Stream.of(DeviceName.exclusive(id), new DeviceName(id, Strategy.MPS)))
                        .filter(name ->
                                UnpublishedDevice.of(gpu, name).getAttributes().containsKey("staleResourceName")))
                .containsExactly(
                        DeviceName.exclusive(Fixtures.whole(0)),
                        DeviceName.exclusive(Fixtures.slot(0, "2g.12gb", 0)),
                        DeviceName.exclusive(Fixtures.slot(0, "2g.12gb", 2)));
    }

    @Test
    void anotherVendorsCardsAreNotReached() {
        fleet = List.of(
                new Card(A30, 0).build(),
                new Card(H100, 1).labelled(Names.VENDOR_LABEL, "other").build());

        assertThat(found(CARD).supplies()).map(NodeCapacity::capacity).containsExactly(1);
        assertThat(spec(found(CARD).offer()).getSelectors())
                .anyMatch(selector -> selector.getCel().getExpression().endsWith(".vendor == \"nvidia\""));
        assertThat(unknown("nvidia.com/mig-1g.10gb")).contains("valid names: nvidia.com/gpu, nvidia.com/mig-1g.6gb,");
    }

    @Test
    void theyAreConfinedToTheCardsAndOffersOfTheirClass() {
        behind = gpuClass("gpu", "{names: [node-1-0], offers: [Whole]}");

        assertThat(found(CARD).supplies()).map(NodeCapacity::capacity).containsExactly(1);
        assertThat(unknown("nvidia.com/mig-1g.6gb")).contains("defaultClass.offers={Whole,MIG}");
    }

    @Test
    void theyStandForNothingWithoutTheirClassOrWithOneForVirtualMachines() {
        behind = gpuClass("team", "{}");
        assertThat(aliases()).isEmpty();
        assertThat(unknown(CARD)).contains("GPUClass gpu, which does not exist");

        behind = gpuClass("gpu", "{offers: [VFIO]}");
        assertThat(aliases()).isEmpty();
    }

    @Test
    void turningThemOnChangesNoSlice() {
        assertThat(catalog().publishesLike(Fixtures.catalog(features, fleet, behind)))
                .isTrue();
    }

    @Test
    void aNameThatAnotherDriversClassHasIsLeftToIt() {
        rivals = Map.of(CARD, "gpu.nvidia.com");

        assertThat(spec(found(CARD).offer()).getExtendedResourceName()).isNull();
        assertThat(spec(found("nvidia.com/mig-1g.6gb").offer()).getExtendedResourceName())
                .isNotNull();
        assertThat(condition().getMessage()).startsWith("DeviceClass gpu.nvidia.com has the name nvidia.com/gpu");
    }

    @Test
    void withoutTheGateTheyNeedNoLabelEither() {
        features = NO_GATES;

        assertThat(condition().getStatus()).isEqualTo("True");
        assertThat(condition().getReason()).isEqualTo("ByTemplate");
    }

    @ParameterizedTest
    @CsvSource({
        "1g.10gb, 1g.10gb",
        "1g.10gb.me, 1g.10gb+me",
        "1g.24gb-me, 1g.24gb-me",
        "1g.24gb.me.all, 1g.24gb+me.all",
        "1g.24gb.gfx, 1g.24gb+gfx"
    })
    void beforeTheFirstCardEveryProfileIsKnownByThePluginsSpelling(String spelt, String profile) {
        fleet = List.of();
        GpuResource offer = found("nvidia.com/mig-" + spelt).offer();

        assertThat(offer.shape()).isEqualTo(new Shape.OfProfile(ProfileName.of(profile), 0));
        assertThat(offer.resourceName()).isEqualTo("nvidia.com/mig-" + spelt);
    }

    private Catalog catalog() {
        return Fixtures.catalog(features, fleet, NVIDIA, rivals, behind);
    }

    private List<GpuResource> aliases() {
        return catalog().outcomeOf(behind).orElseThrow().offers().stream()
                .filter(offer -> offer.alias() != null)
                .toList();
    }

    private DeviceClassSpec spec(GpuResource offer) {
        return DeviceClasses.of(offer, features).getSpec();
    }

    private Lookup.Found found(String resource) {
        return (Lookup.Found) catalog().findResource(resource);
    }

    private String unknown(String resource) {
        return ((Lookup.Unknown) catalog().findResource(resource)).message();
    }

    private Condition condition() {
        GpuClassResult outcome = catalog().outcomeOf(behind).orElseThrow();
        return ClassReconciler.status(behind, outcome, features, Map.of(), Map.of(), Instant.EPOCH)
                .conditions()
                .stream()
                .filter(each -> each.getType().equals(GPUClassStatus.VENDOR_NAMES))
                .findAny()
                .orElseThrow();
    }
}
