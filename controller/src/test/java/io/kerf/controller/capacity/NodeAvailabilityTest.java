package io.kerf.controller.capacity;

import static io.kerf.controller.Fixtures.ALL_GATES;
import static io.kerf.controller.Fixtures.H100;
import static io.kerf.controller.Fixtures.NO_GATES;
import static io.kerf.controller.Fixtures.catalog;
import static io.kerf.controller.Fixtures.gpuClass;
import static io.kerf.controller.Fixtures.node;
import static io.kerf.controller.Fixtures.slot;
import static io.kerf.controller.Fixtures.whole;
import static io.kerf.controller.Stocks.claim;
import static io.kerf.controller.Stocks.held;
import static io.kerf.controller.Stocks.mps;
import static io.kerf.controller.Stocks.stock;
import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.api.device.DeviceId;
import io.kerf.api.device.DeviceName;
import io.kerf.api.device.Geometry;
import io.kerf.api.plugin.PluginNames;
import io.kerf.controller.Fixtures.Card;
import io.kerf.controller.gpuclass.Catalog;
import io.kerf.controller.gpuclass.Count;
import io.kerf.controller.snapshot.Gpu;
import io.kerf.kube.v1alpha1.PhysicalGPUStatus.Holder;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class NodeAvailabilityTest {
    private static final List<Gpu> TWO = node(H100, 2);
    private static final Catalog CATALOG = catalog(
            ALL_GATES,
            TWO,
            gpuClass("gpu", "{offers: [Whole, MIG, MPS, TimeSlicing]}"),
            gpuClass("third", "{sharing: {strategy: MPS, percent: 30}}"));

    @Test
    void aPartitionTakesFromEveryNameThatOverlapsIt() {
        assertThat(stock(TWO, CATALOG, held(slot(0, "1g.10gb+me", 6))).counts())
                .containsEntry("gpu", new Count(2, 1))
                .containsEntry("gpu-1g10gb", new Count(14, 13))
                .containsEntry("gpu-1g10gb-me", new Count(2, 1))
                .containsEntry("gpu-3g40gb", new Count(4, 3))
                .containsEntry("gpu-4g40gb", new Count(2, 2))
                .containsEntry("gpu-mps-percent", new Count(200, 100))
                .containsEntry("gpu-1g10gb-ts-percent", new Count(1400, 1300));
    }

    @Test
    void aSharedCardHasRoomOnlyForSharesOfItsOwnStrategy() {
        assertThat(stock(TWO, CATALOG, mps(whole(0), 25), mps(whole(0), 25)).counts())
                .containsEntry("gpu", new Count(2, 1))
                .containsEntry("gpu-mps-percent", new Count(200, 150))
                .containsEntry("third", new Count(6, 4))
                .containsEntry("gpu-ts-percent", new Count(200, 100));
    }

    @Test
    void aCardWithNoMpsClientLeftHasNoPercentLeft() {
        Taken[] crowd = Collections.nCopies(48, mps(whole(0), 1)).toArray(Taken[]::new);

        assertThat(stock(TWO, CATALOG, crowd).counts()).containsEntry("gpu-mps-percent", new Count(200, 100));
    }

    @Test
    void onlyWhatIsOnOfferCounts() {
        List<Gpu> cards = List.of(
                new Card(H100, 0).sick().build(),
                new Card(H100, 1).withFixed("3g.40gb", 4).build());
        Catalog catalog = catalog(NO_GATES, cards, gpuClass("gpu", "{}"));

        assertThat(NodeAvailability.total(List.of(stock(cards, catalog)), catalog))
                .containsEntry("gpu", Count.NONE)
                .containsEntry("gpu-1g10gb", Count.NONE)
                .containsEntry("gpu-3g40gb", new Count(1, 1));
    }

    @Test
    void whatAPodHasFromTheDevicePluginIsInUse() {
        var holder = new Holder(DeviceName.exclusive(whole(0)), "team", "old", PluginNames.HOLDER_PREFIX + "1");
        List<Gpu> cards = List.of(new Card(H100, 0).heldBy(holder).build());

        assertThat(stock(cards, CATALOG).counts()).containsEntry("gpu-1g10gb", new Count(7, 0));
    }

    @Test
    void freeMemoryOutsideACardsLargestGapIsFragmented() {
        List<GpuAvailability> cards =
                stock(TWO, CATALOG, held(slot(0, "1g.10gb", 6))).cards();

        assertThat(cards).map(GpuAvailability::freeMiB).containsExactly(40448L + 20096, 81559L);
        assertThat(cards).map(GpuAvailability::fragmentedMiB).containsExactly(20096L, 0L);
    }

    @Test
    void aClaimTakesWhatItConsumesAndAdminAccessNothing() {
        assertThat(Taken.by(claim("""
            metadata: {name: a, uid: a}
            status:
              allocation:
                devices:
                  results:
                    - {driver: gpu.deckhouse.io, device: gpu-0000-01-00-0, adminAccess: true}
                    - {driver: other.example.com, device: gpu-0000-01-00-0}
                    - driver: gpu.deckhouse.io
                      device: gpu-0000-02-00-0-mps
                      consumedCapacity: {sharePercent: "30", memory: 2Gi, mpsClients: "4"}
            """)))
                .containsExactly(new Taken(DeviceName.of("gpu-0000-02-00-0-mps"), new Amounts(30, 2048, 4)));
    }

    @Test
    void packingAgreesWithTryingEverything() {
        var random = new Random(7);
        Geometry geometry = H100.geometry();
        List<DeviceId> devices = TWO.stream()
                .flatMap(gpu -> gpu.potentialDevices(ALL_GATES).stream())
                .toList();
        Catalog catalog = catalog(ALL_GATES, TWO);
        int fitted = 0;
        for (int trial = 0; trial < 150; trial++) {
            List<DeviceId> taken = new ArrayList<>();
            for (int i = random.nextInt(8); i > 0; i--) {
                DeviceId device = devices.get(random.nextInt(devices.size()));
                if (taken.stream().noneMatch(other -> geometry.overlap(device, other))) {
                    taken.add(device);
                }
            }
            NodeAvailability stock =
                    stock(TWO, catalog, taken.stream().map(each -> held(each)).toArray(Taken[]::new));
            List<CandidateSet> lots = Stream.generate(
                            () -> H100.profiles().get(random.nextInt(7)).name())
                    .limit(1 + random.nextInt(2))
                    .map(profile -> stock.items(item -> item.name().hardware().slot() != null
                            && item.name().hardware().slot().profile().equals(profile)))
                    .map(items -> new CandidateSet(items, 1 + random.nextInt(2), new Amounts(100, 0, 1), false))
                    .toList();
            List<List<DeviceAvailability>> wanted = lots.stream()
                    .flatMap(lot -> Collections.nCopies((int) lot.count(), lot.candidates()).stream())
                    .toList();

            boolean fits = CandidateSearch.fits(lots, Scenario.NOW);
            assertThat(fits).as("%s beside %s", lots, taken).isEqualTo(fitsSomehow(wanted, taken, geometry));
            fitted += fits ? 1 : 0;
        }
        assertThat(fitted).isBetween(30, 120);
    }

    private static boolean fitsSomehow(List<List<DeviceAvailability>> wanted, List<DeviceId> taken, Geometry geometry) {
        return wanted.isEmpty()
                || wanted.getFirst().stream()
                        .map(item -> item.name().hardware())
                        .filter(device -> taken.stream().noneMatch(other -> geometry.overlap(device, other)))
                        .anyMatch(device -> fitsSomehow(
                                wanted.subList(1, wanted.size()),
                                Stream.concat(taken.stream(), Stream.of(device)).toList(),
                                geometry));
    }
}
