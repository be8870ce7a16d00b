package io.kerf.node.dra;

import static io.kerf.node.Allocated.POOL;
import static io.kerf.node.Allocated.config;
import static io.kerf.node.Allocated.offer;
import static io.kerf.node.Allocated.request;
import static io.kerf.node.Allocated.result;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fabric8.kubernetes.api.model.resource.v1.DeviceAllocationConfiguration;
import io.fabric8.kubernetes.api.model.resource.v1.DeviceRequestBuilder;
import io.fabric8.kubernetes.api.model.resource.v1.ResourceClaim;
import io.kerf.api.state.Owner;
import io.kerf.kube.config.DeviceConfig.Kind;
import io.kerf.kube.config.VfioOffer.Mode;
import io.kerf.node.Allocated;
import io.kerf.node.prepare.AllocatedDevice;
import io.kerf.node.prepare.Allocation;
import io.kerf.node.prepare.ClaimException;
import io.kerf.node.prepare.DeviceMetadata;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Class configs name no request here, which is how the scheduler of 1.34 writes them. */
class VfioRequestTest {
    private static final Owner CLAIM = new Owner.Claim("team", "train", "uid-1");
    private static final String WHOLE = "gpu-0000-18-00-0";
    private static final DeviceAllocationConfiguration ON_REQUEST = offer("FromClass", "vm", Mode.ON_REQUEST);
    private static final DeviceAllocationConfiguration ALWAYS = offer("FromClass", "vm", Mode.ALWAYS);

    @Test
    void aClassThatAlsoOffersWholeGpusPassesThroughOnlyOnRequest() throws ClaimException {
        assertThat(passed(twoClasses(ON_REQUEST))).isEmpty();
        assertThat(passed(twoClasses(ON_REQUEST, config("FromClaim", Kind.VFIO, "guest"))))
                .containsExactly("guest");
    }

    @Test
    void aClassOfOnlyVfioNeedsNoConfigAndTakesNoOther() throws ClaimException {
        assertThat(passed(twoClasses(ALWAYS))).containsExactly("guest");
        assertThatThrownBy(() -> passed(twoClasses(ALWAYS, config("FromClaim", Kind.GPU))))
                .hasMessageContaining("\"guest\" has a GpuConfig, but its class offers only passthrough");
    }

    @Test
    void oneRequestsClassDoesNotUnlockAnother() {
        assertThatThrownBy(() -> passed(twoClasses(ON_REQUEST, config("FromClaim", Kind.VFIO))))
                .hasMessageContaining("\"other\" has a VfioDeviceConfig, but its class does not offer passthrough");
    }

    @Test
    void aClaimCannotMakeItselfTheOffer() {
        assertThatThrownBy(() ->
                        passed(twoClasses(offer("FromClaim", "plain", Mode.ALWAYS), config("FromClaim", Kind.VFIO))))
                .hasMessageContainingAll("the claim's config", "unknown field");
    }

    @Test
    void anAlternativeIsJudgedByItsOwnClass() throws ClaimException {
        var either = new DeviceRequestBuilder().withName("gpu");
        List.of("vm", "plain")
                .forEach(name -> either.addNewFirstAvailable()
                        .withName(name)
                        .withDeviceClassName(name)
                        .endFirstAvailable());
        var configs = List.of(ON_REQUEST, config("FromClaim", Kind.VFIO));

        assertThat(passed(Allocated.withRequests(
                        Allocated.claim("train", List.of(result("gpu/vm", WHOLE)), configs), either.build())))
                .containsExactly("gpu");
        assertThatThrownBy(() -> passed(Allocated.withRequests(
                        Allocated.claim("train", List.of(result("gpu/plain", WHOLE)), configs), either.build())))
                .hasMessageContaining("does not offer passthrough");
    }

    @Test
    void aHandWrittenClassCountsWhereTheConfigCanOnlyBeItsOwn() throws ClaimException {
        ResourceClaim alone =
                Allocated.claim("train", List.of(result("guest", WHOLE)), List.of(config("FromClass", Kind.VFIO)));

        assertThat(passed(Allocated.withRequests(alone, request("guest", "vm"))))
                .containsExactly("guest");
        assertThat(passed(twoClasses(config("FromClass", Kind.VFIO, "guest")))).containsExactly("guest");
        assertThatThrownBy(() -> passed(twoClasses(config("FromClass", Kind.VFIO))))
                .hasMessageContaining("give each class a claim");
    }

    @ParameterizedTest
    @ValueSource(strings = {"FromClaim", "FromClass"})
    void aSecondClassAndALaterConfigDoNotGetAGuestsGpuIntoAContainer(String source) {
        assertThatThrownBy(() -> passed(twoClasses(config("FromClass", Kind.VFIO), config(source, Kind.GPU))))
                .hasMessageContaining("give each class a claim");
    }

    @ParameterizedTest
    @ValueSource(strings = {"mig-0000-18-00-0-1g10gb-at6", WHOLE + "-mps"})
    void onlyAWholeGpuIsPassedThrough(String device) {
        assertThatThrownBy(() -> passed(Allocated.passthrough("train", device)))
                .hasMessageContaining("takes a whole GPU");
    }

    @Test
    void adminAccessPassesNothingThrough() {
        ResourceClaim claim = Allocated.passthrough("train", WHOLE);
        claim.getStatus().getAllocation().getDevices().getResults().getFirst().setAdminAccess(true);

        assertThatThrownBy(() -> passed(claim)).hasMessageContaining("admin access never changes a GPU");
    }

    @ParameterizedTest
    @ValueSource(strings = {"../../../../etc", "..", "a/b", ""})
    void anAnnotationDoesNotChooseWhereTheMetadataIsMounted(String name) throws ClaimException {
        ResourceClaim claim = Allocated.passthrough("train", WHOLE);
        claim.getMetadata().setAnnotations(Map.of(Allocation.POD_CLAIM_NAME, name));
        Allocation allocation = read(claim);

        assertThatThrownBy(() -> DeviceMetadata.pathInContainer(allocation, "gpu"))
                .hasMessageContaining("must be a DNS name");
    }

    private static ResourceClaim twoClasses(DeviceAllocationConfiguration... configs) {
        return Allocated.withRequests(
                Allocated.claim(
                        "train",
                        List.of(result("guest", WHOLE), result("other", "gpu-0000-2a-00-0")),
                        List.of(configs)),
                request("guest", "vm"),
                request("other", "plain"));
    }

    private static List<String> passed(ResourceClaim claim) throws ClaimException {
        return read(claim).devices().stream()
                .filter(AllocatedDevice::passthrough)
                .map(AllocatedDevice::request)
                .toList();
    }

    private static Allocation read(ResourceClaim claim) throws ClaimException {
        claim.getMetadata().setUid(CLAIM.uid());
        return Allocated.parse(CLAIM, claim, POOL);
    }
}
