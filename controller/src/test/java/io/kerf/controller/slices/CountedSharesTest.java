package io.kerf.controller.slices;

import static io.kerf.api.device.Strategy.MPS;
import static io.kerf.api.device.Strategy.TIME_SLICING;
import static io.kerf.controller.Fixtures.A30;
import static io.kerf.controller.Fixtures.T4;
import static io.kerf.controller.Fixtures.catalog;
import static io.kerf.controller.Fixtures.gpuClass;
import static io.kerf.controller.Fixtures.node;
import static io.kerf.controller.Fixtures.slot;
import static io.kerf.controller.Fixtures.version;
import static io.kerf.controller.Fixtures.whole;
import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.resource.v1.Device;
import io.kerf.api.device.DeviceName;
import io.kerf.controller.Fixtures.Card;
import io.kerf.controller.gpuclass.Catalog;
import io.kerf.controller.scheduler.Features;
import io.kerf.controller.sharegate.ShareGate;
import io.kerf.controller.snapshot.Gpu;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** From 1.36.3, counters guard shared devices. */
class CountedSharesTest {
    private static final Features NEW = version(37, 0);
    private static final DeviceName SLICED = new DeviceName(whole(0), TIME_SLICING);
    private static final ShareGate OPEN = new ShareGate(ShareGate.Phase.OPEN, null);

    @Test
    void onlyAFirstMpsShareWaits() {
        assertThat(shown(NEW, node(T4, 1), Plans.IDLE).values())
                .map(device ->
                        device.getName() + " " + device.getConsumesCounters().size() + " "
                                + device.getBindingConditions().size())
                .containsExactlyInAnyOrder(
                        "gpu-0000-01-00-0 1 0", "gpu-0000-01-00-0-ts 1 0", "gpu-0000-01-00-0-mps 1 1");
    }

    @Test
    void anExclusiveClaimHidesOnlyTheSharedDevicesThatOverlapIt() {
        assertThat(shown(NEW, node(A30, 1), new Occupancy(List.of(slot(0, "1g.6gb", 0)), Map.of())))
                .containsKeys(whole(0).name(), slot(0, "1g.6gb", 1).name() + "-ts")
                .doesNotContainKeys(SLICED.toString(), slot(0, "1g.6gb", 0).name() + "-mps");
    }

    /** So it is safe whichever slice is written first, and while the scheduler is older than the API server. */
    @Test
    void anUpgradeGivesARunningShareCountersAndShowsNothingThatOverlapsIt() {
        var running = new Occupancy(List.of(), Map.of(SLICED, OPEN));

        assertThat(shown(version(36, 2), node(A30, 1), running)).containsOnlyKeys(SLICED.toString());
        Map<String, Device> upgraded = shown(NEW, node(A30, 1), running);
        assertThat(upgraded).containsOnlyKeys(SLICED.toString());
        assertThat(upgraded.get(SLICED.toString()).getConsumesCounters())
                .isEqualTo(shown(NEW, node(A30, 1), Plans.IDLE)
                        .get(whole(0).name())
                        .getConsumesCounters());
    }

    /** Before the upgrade the two could race. With both shown, their counters would block the whole node. */
    @Test
    void aShareThatOverlapsAnExclusiveClaimIsHiddenWithAllThatItOverlaps() {
        var share = new DeviceName(slot(0, "2g.12gb", 0), MPS);
        var raced = new Occupancy(List.of(slot(0, "1g.6gb", 0)), Map.of(share, OPEN));

        assertThat(shown(NEW, node(A30, 1), raced))
                .containsKeys(slot(0, "1g.6gb", 0).name(), slot(0, "2g.12gb", 2).name())
                .doesNotContainKeys(share.toString(), slot(0, "1g.6gb", 1).name(), whole(0).name());
    }

    /** It was allocated without counters, so it may overlap a device that is hidden now, and no longer counted. */
    @Test
    void aFirstShareThatStillWaitsWhenCountersComeKeepsItsGateAndItsGpu() {
        var share = new DeviceName(slot(0, "2g.12gb", 0), TIME_SLICING);
        var waiting = new Occupancy(List.of(), Map.of(share, new ShareGate(ShareGate.Phase.OPENING, null)));

        Map<String, Device> devices = shown(NEW, node(A30, 1), waiting);

        assertThat(devices).containsOnlyKeys(share.toString());
        assertThat(devices.get(share.toString()).getBindingConditions()).isNotEmpty();
    }

    @Test
    void noShareJoinsAnUnhealthyGpu() {
        assertThat(shown(NEW, List.of(new Card(T4, 0).sick().build()), new Occupancy(List.of(), Map.of(SLICED, OPEN))))
                .isEmpty();
    }

    @Test
    void aFixedPartitionAndItsSharedDevicesTakeTheSameCounters() {
        Map<String, Device> devices =
                shown(NEW, List.of(new Card(A30, 0).withFixed("4g.24gb", 0).build()), Plans.IDLE);

        assertThat(devices.values().stream().map(Device::getConsumesCounters).distinct())
                .singleElement()
                .matches(counters -> !counters.isEmpty());
        assertThat(devices).hasSize(3);
    }

    @ParameterizedTest
    @CsvSource({
        "34, false, false",
        "35, true, true",
        "36, true, true",
        "37, false, true",
        "38, false, true",
        "45, false, true"
    })
    void onlySomeVersionsPayForEveryNodesCounters(int minor, boolean without, boolean withShares) {
        assertThat(Stream.of("[Whole, MIG]", "[MIG, MPS]")
                        .map(offers -> catalog(
                                version(minor, 3), node(A30, 1), gpuClass("gpu", "{offers: %s}".formatted(offers))))
                        .map(Catalog::countersCostTheFleet))
                .containsExactly(without, withShares);
    }

    private static Map<String, Device> shown(Features features, List<Gpu> gpus, Occupancy occupancy) {
        Catalog catalog = catalog(features, gpus, gpuClass("gpu", "{offers: [Whole, MIG, MPS, TimeSlicing]}"));
        return Plans.arrange(gpus, occupancy, catalog).stream()
                .flatMap(slice -> slice.devices().stream())
                .filter(device -> DeviceName.parse(device.getName()).isPresent())
                .collect(Collectors.toMap(Device::getName, device -> device));
    }
}
