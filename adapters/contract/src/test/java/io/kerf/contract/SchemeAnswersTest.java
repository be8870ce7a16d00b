package io.kerf.contract;

import static io.kerf.contract.FullAdapter.CARD;
import static io.kerf.contract.FullAdapter.OTHER_CARD;
import static io.kerf.contract.FullAdapter.SLOT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.kerf.api.adapter.WaitingClient;
import io.kerf.api.device.Capabilities;
import io.kerf.api.device.DeviceId;
import io.kerf.api.device.Partition;
import io.kerf.api.device.PciInfo;
import io.kerf.api.device.Slot;
import io.kerf.api.host.Finding;
import io.kerf.api.layout.GpuLayout;
import io.kerf.api.layout.Layout;
import io.kerf.api.layout.LayoutPresets;
import io.kerf.api.layout.LayoutRule;
import io.kerf.api.plugin.MigStrategy;
import io.kerf.api.plugin.PluginGpu;
import io.kerf.api.plugin.PluginOffers;
import io.kerf.api.plugin.PluginOffers.Offer;
import io.kerf.api.plugin.PluginPolicy;
import io.kerf.contract.wire.DevicePluginV1;
import io.kerf.contract.wire.HostMessages;
import io.kerf.contract.wire.LayoutMessages;
import io.kerf.contract.wire.LayoutsV1;
import io.kerf.contract.wire.PluginMessages;
import io.kerf.contract.wire.V1;
import java.util.List;
import java.util.Map;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;

/** Nothing that an adapter says of layouts, resources, labels or the host is used unchecked. */
class SchemeAnswersTest {
    private static final DeviceId WHOLE = DeviceId.whole(CARD);
    private static final DeviceId PART = new DeviceId(CARD, SLOT);
    private static final PluginPolicy PLAIN = new PluginPolicy(MigStrategy.MIXED, null, false);
    private static final List<PluginGpu> GPUS = List.of(new PluginGpu(
            new PciInfo(CARD, "0302", "1234", "0001", -1, ""),
            "GPU-1",
            "1.0",
            Capabilities.unknown("One"),
            true,
            List.of(new Partition(SLOT, "PART-1"))));

    @Test
    void anOfferGetsItsUuidFromTheRequest() {
        assertThat(offers(new Offer("acme.io/part", PART, "made-up", 1)))
                .isEqualTo(new PluginOffers.Offered(List.of(new Offer("acme.io/part", PART, "PART-1", 1))));
    }

    @Test
    void anOfferMustBeOfHardwareThatExistsAndOnlyOnce() {
        refused("overlaps another", () -> offers(offer(WHOLE), offer(PART)));
        refused("overlaps another", () -> offers(offer(PART), offer(PART)));
        refused("is not in the request", () -> offers(offer(DeviceId.whole(OTHER_CARD))));
        refused("is not in the request", () -> offers(offer(new DeviceId(CARD, new Slot(SLOT.profile(), 0)))));
        refused("the policy has no sharing", () -> offers(new Offer("acme.io/gpu", WHOLE, "", 2)));
        refused("is 1001, and must be 1 to 1000", () -> offers(new Offer("acme.io/gpu", WHOLE, "", 1001)));
        refused("must be a domain, a slash", () -> offers(new Offer("../gpu", WHOLE, "", 1)));
    }

    @Test
    void aLabelMustBeValidAndTheVendors() {
        refused("is in a domain of Kubernetes or Kerf", () -> label("node-role.kubernetes.io/control-plane", ""));
        refused("is in a domain of Kubernetes or Kerf", () -> label("gpu.deckhouse.io/layout", "a"));
        refused("must be a domain, a slash", () -> label("product", "a"));
        refused("must be a label value", () -> label("acme.io/product", "two words"));
    }

    @Test
    void presetsAndRulesAreChecked() {
        GpuLayout one = GpuLayout.of(Map.of("1g.10gb", 1));
        refused(
                "there is no preset",
                () -> LayoutMessages.read(LayoutsV1.GetPresetsResponse.getDefaultInstance(), false));
        refused("must be a label value", () -> preset("all 1g", one, false));
        refused("leaves every GPU whole", () -> preset("all-1g", one, true));
        refused("is 1000, and must be 0 to 999", () -> preset("many", GpuLayout.of(Map.of("1g.10gb", 1000)), false));
        refused("counts must be empty", () -> preset("odd", new GpuLayout(false, one.counts()), false));
    }

    @Test
    void aProblemNeedsAReasonAndAFindingOfALaterLevelIsLeftOut() {
        var finding = V1.Finding.newBuilder().setSubject("driver");
        assertThat(findings(finding.setLevelValue(99))).isEmpty();
        refused("a finding's reason", () -> findings(finding.setLevel(V1.Level.LEVEL_PROBLEM)));
        assertThat(findings(finding.setReason("Missing").setMessage("a\nb")))
                .containsExactly(Finding.problem("driver", "Missing", "a b"));
    }

    @Test
    void aUidKeepsAllItsBits() {
        var client = new WaitingClient("abc", 4_294_967_294L, 0);
        assertThat(HostMessages.read(V1.ListWaitingClientsResponse.newBuilder()
                        .addClients(HostMessages.write(client))
                        .build()))
                .containsExactly(client);
    }

    private static Offer offer(DeviceId device) {
        return new Offer("acme.io/gpu", device, "", 1);
    }

    private static PluginOffers offers(Offer... offers) {
        return PluginMessages.read(PluginMessages.write(new PluginOffers.Offered(List.of(offers))), GPUS, PLAIN);
    }

    private static void label(String key, String value) {
        PluginMessages.read(DevicePluginV1.GetNodeLabelsResponse.newBuilder()
                .putLabels(key, value)
                .build());
    }

    private static void preset(String name, GpuLayout layout, boolean withoutModels) {
        var only = new Layout(name, List.of(new LayoutRule(List.of(), List.of(), layout, 0)));
        LayoutMessages.read(LayoutMessages.write(new LayoutPresets(List.of(only), "", Map.of())), withoutModels);
    }

    private static List<Finding> findings(V1.Finding.Builder finding) {
        return HostMessages.read(
                V1.CheckHostResponse.newBuilder().addFindings(finding).build());
    }

    private static void refused(String cause, ThrowingCallable reading) {
        assertThatIllegalArgumentException().isThrownBy(reading).withMessageContaining(cause);
    }
}
