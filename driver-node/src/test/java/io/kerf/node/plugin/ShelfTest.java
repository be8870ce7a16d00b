package io.kerf.node.plugin;

import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.api.device.Capabilities;
import io.kerf.api.device.DeviceId;
import io.kerf.api.device.DeviceName;
import io.kerf.api.device.PciAddress;
import io.kerf.api.device.PciInfo;
import io.kerf.api.device.Strategy;
import io.kerf.api.plugin.MigStrategy;
import io.kerf.api.plugin.PluginGpu;
import io.kerf.api.plugin.PluginOffers;
import io.kerf.api.plugin.PluginPolicy;
import io.kerf.kube.v1alpha1.PhysicalGPUStatus.Holder;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class ShelfTest {
    private static final DeviceId WHOLE = DeviceId.whole(new PciAddress(0, 1, 0, 0));

    private static Stock card(boolean partitioned, boolean ready, Holder... holders) {
        var capabilities = new Capabilities("Big", "Big", "CUDA", "9.0", 1024, null, List.of(Strategy.values()), 8);
        var pci = new PciInfo(WHOLE.card(), "0302", "1234", "0001", 0, "");
        return new Stock(
                new PluginGpu(pci, "GPU-1", "1.0", capabilities, partitioned, List.of()),
                "",
                ready,
                !ready,
                List.of(),
                List.of(holders));
    }

    private static PluginPolicy policy(Strategy strategy) {
        return new PluginPolicy(MigStrategy.NONE, new PluginPolicy.Sharing(strategy, Map.of(), 2, false, false), false);
    }

    private static Shelf shelf(Stock card, Strategy strategy, int replicas) {
        var offers = new PluginOffers.Offered(List.of(new PluginOffers.Offer("r", WHOLE, "GPU-1", replicas)));
        return Shelf.of(List.of(card), policy(strategy), offers);
    }

    private static long healthy(Stock card, Strategy strategy, int replicas) {
        return shelf(card, strategy, replicas).units().get("r").stream()
                .filter(Unit::healthy)
                .count();
    }

    private static Stock heldByOneOf(Strategy strategy, int replicas) {
        Lease lease = shelf(card(false, true), strategy, replicas)
                .units()
                .get("r")
                .getLast()
                .lease();
        return card(false, true, new Holder(lease.device(), "team", "pod", lease.uid()));
    }

    @Test
    void onlyTheNumberOfTimeSlicesChangesUnderAPod() {
        assertThat(healthy(heldByOneOf(Strategy.TIME_SLICING, 4), Strategy.TIME_SLICING, 2))
                .isEqualTo(2);
        assertThat(healthy(heldByOneOf(Strategy.MPS, 4), Strategy.MPS, 4)).isEqualTo(4);
        assertThat(healthy(heldByOneOf(Strategy.MPS, 2), Strategy.MPS, 4)).isZero();
        assertThat(healthy(heldByOneOf(Strategy.MPS, 4), Strategy.TIME_SLICING, 4))
                .isZero();
    }

    @Test
    void replicasDoNotJoinTheSharesOfClaims() {
        var claim = new Holder(new DeviceName(WHOLE, Strategy.TIME_SLICING), "team", "claim", "1234");
        assertThat(healthy(card(false, true, claim), Strategy.TIME_SLICING, 4)).isZero();
    }

    @Test
    void whatCannotWorkIsUnhealthyAndExplained() {
        assertThat(healthy(card(false, true), Strategy.MPS, 9)).isZero();
        assertThat(shelf(card(false, true), Strategy.MPS, 9).problems())
                .containsExactly("MPS serves 8 clients on gpu-0000-01-00-0, too few for 9 replicas");
        assertThat(healthy(card(true, true), Strategy.MPS, 1)).isZero();
        assertThat(shelf(card(true, true), Strategy.MPS, 1).problems())
                .singleElement()
                .asString()
                .contains("cannot be used whole");
    }

    @Test
    void cardsThatDifferAreNoProblemWhileOneIsStillChanging() {
        var uneven = new PluginOffers.Impossible("uneven");
        assertThat(Shelf.of(List.of(card(true, false)), policy(Strategy.MPS), uneven))
                .isEqualTo(Shelf.EMPTY);
        assertThat(Shelf.of(List.of(card(true, true)), policy(Strategy.MPS), uneven)
                        .problems())
                .containsExactly("uneven");
    }
}
