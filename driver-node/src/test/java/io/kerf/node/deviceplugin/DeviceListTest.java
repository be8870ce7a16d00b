package io.kerf.node.deviceplugin;

import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.api.config.MemoryCapPolicy;
import io.kerf.api.device.Capabilities;
import io.kerf.api.device.DeviceId;
import io.kerf.api.device.DeviceName;
import io.kerf.api.device.DriverMemoryCap;
import io.kerf.api.device.PciAddress;
import io.kerf.api.device.PciInfo;
import io.kerf.api.device.Strategy;
import io.kerf.api.plugin.MigStrategy;
import io.kerf.api.plugin.PluginGpu;
import io.kerf.api.plugin.PluginOffers;
import io.kerf.api.plugin.PluginPolicy;
import io.kerf.api.state.Capacity;
import io.kerf.api.state.Owner;
import io.kerf.api.state.Usage;
import io.kerf.node.state.ServedGpu;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class DeviceListTest {
    private static final DeviceId WHOLE = DeviceId.whole(new PciAddress(0, 1, 0, 0));

    private static ServedGpu gpu(boolean partitioned, boolean ready, Usage... holders) {
        var capabilities = new Capabilities("Big", "Big", "CUDA", "9.0", 1024, null, List.of(Strategy.values()), 8);
        var pci = new PciInfo(WHOLE.card(), "0302", "1234", "0001", 0, "");
        return new ServedGpu(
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

    private static DeviceList list(ServedGpu gpu, Strategy strategy, int replicas) {
        var offers = new PluginOffers.Offered(List.of(new PluginOffers.Offer("r", WHOLE, "GPU-1", replicas)));
        return DeviceList.of(List.of(gpu), policy(strategy), null, offers);
    }

    private static long healthy(ServedGpu gpu, Strategy strategy, int replicas) {
        return list(gpu, strategy, replicas).entries().get("r").stream()
                .filter(ListedDevice::healthy)
                .count();
    }

    private static ServedGpu heldByOneOf(Strategy strategy, int replicas) {
        PluginAllocation allocation = list(gpu(false, true), strategy, replicas)
                .entries()
                .get("r")
                .getLast()
                .allocation();
        return gpu(
                false,
                true,
                new Usage(
                        new Owner.PluginDevice("team", "pod", allocation.uid()),
                        allocation.device(),
                        new Capacity(allocation.percent(), 0, allocation.mps().clients()),
                        null));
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
        var claim = new Usage(
                new Owner.Claim("team", "claim", "1234"),
                new DeviceName(WHOLE, Strategy.TIME_SLICING),
                Capacity.NONE.withPercent(10),
                null);
        assertThat(healthy(gpu(false, true, claim), Strategy.TIME_SLICING, 4)).isZero();
    }

    @Test
    void whatCannotWorkIsUnhealthyAndExplained() {
        assertThat(healthy(gpu(false, true), Strategy.MPS, 9)).isZero();
        assertThat(list(gpu(false, true), Strategy.MPS, 9).problems())
                .containsExactly("MPS serves 8 clients on gpu-0000-01-00-0, too few for 9 replicas");
        assertThat(healthy(gpu(true, true), Strategy.MPS, 1)).isZero();
        assertThat(list(gpu(true, true), Strategy.MPS, 1).problems())
                .singleElement()
                .asString()
                .contains("cannot be used whole");
    }

    @Test
    void gpusThatDifferAreNoProblemWhileOneIsStillChanging() {
        var uneven = new PluginOffers.Impossible("uneven");
        assertThat(DeviceList.of(List.of(gpu(true, false)), policy(Strategy.MPS), null, uneven))
                .isEqualTo(DeviceList.EMPTY);
        assertThat(DeviceList.of(List.of(gpu(true, true)), policy(Strategy.MPS), null, uneven)
                        .problems())
                .containsExactly("uneven");
    }

    @Test
    void aTimeSlicedReplicaHasASizeOnlyWhereItsGroupAsksAndTheDriverCanCapIt() {
        assertThat(replicas(DriverMemoryCap.ON_REQUEST, MemoryCapPolicy.PREFERRED))
                .hasSize(4)
                .allMatch(each -> each.healthy() && each.allocation().mps().replicas() == 4);
        assertThat(replicas(DriverMemoryCap.ON_REQUEST, null))
                .hasSize(4)
                .allMatch(each -> each.healthy() && !each.allocation().hasSize());
        assertThat(replicas(null, MemoryCapPolicy.PREFERRED))
                .hasSize(4)
                .allMatch(each -> each.healthy() && !each.allocation().hasSize());
    }

    @Test
    void aGroupThatRequiresACapOffersOnlyDevicesThatHaveOne() {
        assertThat(replicas(DriverMemoryCap.ON_REQUEST, MemoryCapPolicy.REQUIRED))
                .hasSize(4)
                .allMatch(ListedDevice::healthy);
        assertThat(replicas(null, MemoryCapPolicy.REQUIRED)).hasSize(4).noneMatch(ListedDevice::healthy);
        assertThat(timeSliced(null, MemoryCapPolicy.REQUIRED).problems())
                .singleElement()
                .asString()
                .contains("requires a memory cap", "gpu-0000-01-00-0");
    }

    private static List<ListedDevice> replicas(DriverMemoryCap driver, MemoryCapPolicy group) {
        return timeSliced(driver, group).entries().get("r");
    }

    private static DeviceList timeSliced(DriverMemoryCap driver, MemoryCapPolicy group) {
        PluginGpu plain = gpu(false, true).description();
        var gpu = new PluginGpu(
                plain.pci(), "GPU-1", "1.0", plain.capabilities().withDriverMemoryCap(driver), false, List.of());
        return DeviceList.of(
                List.of(new ServedGpu(gpu, "", true, false, List.of(), List.of())),
                policy(Strategy.TIME_SLICING),
                group,
                new PluginOffers.Offered(List.of(new PluginOffers.Offer("r", WHOLE, "GPU-1", 4))));
    }
}
