package io.kerf.controller.capacity;

import static io.kerf.controller.Fixtures.ALL_GATES;
import static io.kerf.controller.Fixtures.H100;
import static io.kerf.controller.Fixtures.MI300X;
import static io.kerf.controller.Fixtures.NO_GATES;
import static io.kerf.controller.Fixtures.catalog;
import static io.kerf.controller.Fixtures.gpuClass;
import static io.kerf.controller.Fixtures.node;
import static io.kerf.controller.Fixtures.slot;
import static io.kerf.controller.Fixtures.whole;
import static io.kerf.controller.Snapshots.availability;
import static io.kerf.controller.Snapshots.claim;
import static io.kerf.controller.Snapshots.held;
import static io.kerf.controller.Snapshots.mps;
import static io.kerf.controller.Snapshots.rule;
import static io.kerf.controller.Snapshots.tainted;
import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.api.device.DeviceId;
import io.kerf.api.device.DeviceName;
import io.kerf.api.device.Geometry;
import io.kerf.api.state.Capacity;
import io.kerf.api.state.Owner;
import io.kerf.api.state.Tenant;
import io.kerf.api.state.Usage;
import io.kerf.controller.Fixtures.Card;
import io.kerf.controller.gpuclass.Catalog;
import io.kerf.controller.gpuclass.Count;
import io.kerf.controller.snapshot.AllocatedClaim;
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
    void aGpuThatAModeCutsCountsOnlyWhatExists() {
        List<Gpu> gpus = List.of(
                new Card(MI300X, 0).build(),
                new Card(MI300X, 1).cutInto("1g.24gb", 7).build());
        Catalog catalog = catalog(ALL_GATES, gpus, gpuClass("gpu", "{offers: [Whole, MIG, TimeSlicing]}"));
        long mebibytes = 196592 + 7 * 24574;

        assertThat(availability(gpus, catalog, held(slot(1, "1g.24gb", 0))).counts())
                .containsEntry("gpu", new Count(1, 1))
                .containsEntry("gpu-1g24gb", new Count(7, 6))
                .containsEntry("gpu-1g24gb-ts-percent", new Count(700, 600))
                .containsEntry("gpu-memory", new Count(mebibytes << 20, (mebibytes - 24574) << 20))
                .doesNotContainKeys("gpu-2g48gb", "gpu-4g96gb", "gpu-4g96gb-ts-percent");
    }

    @Test
    void aPartitionTakesFromEveryNameThatOverlapsIt() {
        assertThat(availability(TWO, CATALOG, held(slot(0, "1g.10gb+me", 6))).counts())
                .containsEntry("gpu", new Count(2, 1))
                .containsEntry("gpu-1g10gb", new Count(14, 13))
                .containsEntry("gpu-1g10gb-me", new Count(2, 1))
                .containsEntry("gpu-3g40gb", new Count(4, 3))
                .containsEntry("gpu-4g40gb", new Count(2, 2))
                .containsEntry("gpu-mps-percent", new Count(200, 100))
                .containsEntry("gpu-1g10gb-ts-percent", new Count(1400, 1300));
    }

    @Test
    void aSharedGpuHasRoomOnlyForSharesOfItsOwnStrategy() {
        assertThat(availability(TWO, CATALOG, mps(whole(0), 25), mps(whole(0), 25))
                        .counts())
                .containsEntry("gpu", new Count(2, 1))
                .containsEntry("gpu-mps-percent", new Count(200, 150))
                .containsEntry("third", new Count(6, 4))
                .containsEntry("gpu-ts-percent", new Count(200, 100));
    }

    @Test
    void aGpuWithNoMpsClientLeftHasNoPercentLeft() {
        AllocatedClaim[] crowd = Collections.nCopies(48, mps(whole(0), 1)).toArray(AllocatedClaim[]::new);

        assertThat(availability(TWO, CATALOG, crowd).counts()).containsEntry("gpu-mps-percent", new Count(200, 100));
    }

    @Test
    void taintedDevicesAreLeftOut() {
        NodeAvailability gpu =
                availability(tainted(TWO, rule("gpu", DeviceName.exclusive(whole(0)), "a:NoSchedule")), CATALOG);
        assertThat(gpu.counts())
                .containsEntry("gpu", new Count(1, 1))
                .containsEntry("gpu-1g10gb", new Count(7, 7))
                .containsEntry("gpu-mps-percent", new Count(100, 100));
        assertThat(gpu.gpus().getFirst().freeMiB()).isZero();

        assertThat(availability(
                                tainted(TWO, rule("mig", DeviceName.exclusive(slot(0, "1g.10gb", 6)), "a:NoExecute")),
                                CATALOG)
                        .counts())
                .containsEntry("gpu", new Count(1, 1))
                .containsEntry("gpu-1g10gb", new Count(13, 13))
                .containsEntry("gpu-4g40gb", new Count(2, 2));
        assertThat(availability(tainted(TWO, rule("all", null, "a:NoSchedule")), CATALOG)
                        .counts())
                .isEmpty();
    }

    @Test
    void onlyWhatIsOnOfferCounts() {
        List<Gpu> gpus = List.of(
                new Card(H100, 0).sick().build(),
                new Card(H100, 1).withFixed("3g.40gb", 4).build());
        Catalog catalog = catalog(NO_GATES, gpus, gpuClass("gpu", "{}"));

        assertThat(NodeAvailability.total(List.of(availability(gpus, catalog)), catalog))
                .containsEntry("gpu", Count.NONE)
                .containsEntry("gpu-1g10gb", Count.NONE)
                .containsEntry("gpu-3g40gb", new Count(1, 1));
    }

    @Test
    void whatAPodHasFromTheDevicePluginIsInUse() {
        var holder = new Holder(DeviceName.exclusive(whole(0)), "team", "old", Holder.FROM_PLUGIN + "1");
        List<Gpu> gpus = List.of(new Card(H100, 0).heldBy(holder).build());

        assertThat(availability(gpus, CATALOG).counts()).containsEntry("gpu-1g10gb", new Count(7, 0));
    }

    @Test
    void freeMemoryOutsideACardsLargestGapIsFragmented() {
        List<GpuAvailability> gpus =
                availability(TWO, CATALOG, held(slot(0, "1g.10gb", 6))).gpus();

        assertThat(gpus).map(GpuAvailability::freeMiB).containsExactly(40448L + 20096, 81559L);
        assertThat(gpus).map(GpuAvailability::fragmentedMiB).containsExactly(20096L, 0L);
    }

    @Test
    void aClaimTakesWhatItConsumesAndAdminAccessNothing() {
        assertThat(claim("""
            metadata: {namespace: team, name: a, uid: a}
            status:
              allocation:
                devices:
                  results:
                    - {driver: gpu.deckhouse.io, device: gpu-0000-01-00-0, adminAccess: true}
                    - {driver: other.example.com, device: gpu-0000-01-00-0}
                    - driver: gpu.deckhouse.io
                      device: gpu-0000-02-00-0-mps
                      consumedCapacity: {sharePercent: "30", memory: 2Gi, mpsClients: "4"}
            """).usages())
                .containsExactly(new Usage(
                        new Owner.Claim("team", "a", "a"),
                        DeviceName.of("gpu-0000-02-00-0-mps"),
                        new Capacity(30, 2048, 4),
                        new Tenant.Namespace("team")));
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
            NodeAvailability availability = availability(
                    TWO, catalog, taken.stream().map(each -> held(each)).toArray(AllocatedClaim[]::new));
            List<CandidateSet> sets = Stream.generate(
                            () -> H100.profiles().get(random.nextInt(7)).name())
                    .limit(1 + random.nextInt(2))
                    .map(profile -> availability.devices(
                            device -> device.name().hardware().slot() != null
                                    && device.name().hardware().slot().profile().equals(profile)))
                    .map(candidates -> new CandidateSet(candidates, 1 + random.nextInt(2), Capacity.WHOLE, false, null))
                    .toList();
            List<List<DeviceAvailability>> wanted = sets.stream()
                    .flatMap(set -> Collections.nCopies((int) set.count(), set.candidates()).stream())
                    .toList();

            boolean fits = CandidateSearch.fits(sets, Scenario.NOW);
            assertThat(fits).as("%s beside %s", sets, taken).isEqualTo(fitsSomehow(wanted, taken, geometry));
            fitted += fits ? 1 : 0;
        }
        assertThat(fitted).isBetween(30, 120);
    }

    private static boolean fitsSomehow(List<List<DeviceAvailability>> wanted, List<DeviceId> taken, Geometry geometry) {
        return wanted.isEmpty()
                || wanted.getFirst().stream()
                        .map(device -> device.name().hardware())
                        .filter(device -> taken.stream().noneMatch(other -> geometry.overlap(device, other)))
                        .anyMatch(device -> fitsSomehow(
                                wanted.subList(1, wanted.size()),
                                Stream.concat(taken.stream(), Stream.of(device)).toList(),
                                geometry));
    }
}
