package io.kerf.controller.pending;

import static io.kerf.controller.Fixtures.H100;
import static io.kerf.controller.Fixtures.T4;
import static io.kerf.controller.Fixtures.slot;
import static io.kerf.controller.Fixtures.whole;
import static io.kerf.controller.Snapshots.held;
import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.controller.Fixtures;
import io.kerf.controller.Fixtures.Card;
import io.kerf.controller.Snapshots;
import io.kerf.controller.snapshot.PartitionableNodes;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class MigDemandTest {
    private static final Map<String, Long> ANY_WITH_ROOM = Map.of("idle", 1L, "cut", 1L);

    private final PendingCluster cluster = new PendingCluster()
            .node(List.of(new Card(H100, 0).on("idle").build()))
            .node("cut", "{pool: a}", "[]", List.of(new Card(H100, 0).on("cut").build()), held(slot(0, "4g.40gb", 0)))
            .node(List.of(new Card(H100, 0).on("full").build()), held(whole(0)))
            .node(List.of(new Card(T4, 0).on("plain").build()));

    private void byRequests(String... requests) {
        cluster.byClaims("spec: {devices: {requests: %s}}".formatted(List.of(requests)));
    }

    @Test
    void aPodWithRoomOnAPartitionableNodeGetsNoExplanation() {
        assertThat(cluster.byLimit("gpu-1g10gb", 2)).isEmpty();
        assertThat(cluster.roomToCut).contains(Map.of("idle", 3L, "cut", 1L));
    }

    @Test
    void aVendorsNameCountsThoughADevicePluginHasItElsewhere() {
        cluster.pluginResources.add("nvidia.com/mig-7g.80gb");
        cluster.byResource("nvidia.com/mig-7g.80gb", 1);

        assertThat(cluster.roomToCut).contains(Map.of("idle", 1L));
    }

    @Test
    void wholeGpusSharesAndAdminAccessNeedNoCut() {
        cluster.byLimit("gpu", 1);
        assertThat(cluster.roomToCut).isEmpty();
        cluster.byRequest("{deviceClassName: gpu-mps-percent, capacity: {requests: {sharePercent: 25}}}");
        assertThat(cluster.roomToCut).isEmpty();
        cluster.byRequest("{deviceClassName: gpu-1g10gb, adminAccess: true}");
        assertThat(cluster.roomToCut).isEmpty();
    }

    @Test
    void aShareOfAMigDeviceNeedsACutUnlessItCanJoinOne() {
        String share = "{deviceClassName: gpu-7g80gb-mps-percent, capacity: {requests: {sharePercent: 25}}}";
        cluster.partitionable = PartitionableNodes.of(Set.of());

        assertThat(cluster.byRequest(share).map(Explanation::reason)).contains(PendingReason.NOT_PARTITIONABLE);
        assertThat(cluster.roomToCut).contains(Map.of("idle", 4L));

        cluster.node(List.of(new Card(H100, 0).on("shared").build()), Snapshots.mps(slot(0, "7g.80gb", 0), 50));
        assertThat(cluster.byRequest(share)).isEmpty();
        assertThat(cluster.roomToCut.orElseThrow()).containsOnlyKeys("idle");
    }

    @Test
    void thePodsSelectorCounts() {
        cluster.podSpec = "nodeSelector: {pool: a},";
        cluster.byLimit("gpu-1g10gb", 1);

        assertThat(cluster.roomToCut).contains(Map.of("cut", 3L));
    }

    @Test
    void allRequestsMustFitTogether() {
        byRequests(
                "{name: a, exactly: {deviceClassName: gpu-3g40gb}}",
                "{name: b, exactly: {deviceClassName: gpu-2g20gb}}");

        assertThat(cluster.roomToCut.orElseThrow()).containsOnlyKeys("idle");
    }

    @Test
    void aHandWrittenClassCountsWhetherOrNotItNamesTheDriver() {
        cluster.deviceClass(
                        "mine",
                        "device.driver == \"gpu.deckhouse.io\" && device.attributes[\"gpu.deckhouse.io\"].migProfile == \"7g.80gb\"")
                .deviceClass("careless", "true")
                .deviceClass("nic", "device.driver == \"nic.example.com\"");

        cluster.byRequest("{deviceClassName: mine}");
        assertThat(cluster.roomToCut).contains(Map.of("idle", 1L));
        cluster.byRequest("{deviceClassName: careless}");
        assertThat(cluster.roomToCut).contains(ANY_WITH_ROOM);
        cluster.byResource("deviceclass.resource.kubernetes.io/careless", 1);
        assertThat(cluster.roomToCut).contains(ANY_WITH_ROOM);
        cluster.byRequest("{deviceClassName: nic}");
        assertThat(cluster.roomToCut).isEmpty();
    }

    @Test
    void alternativesThatKerfCannotJudgeCountWhereverThereIsRoom() {
        byRequests(
                "{name: a, firstAvailable: [{name: x, deviceClassName: other}, {name: y, deviceClassName: gpu-1g10gb}]}");
        assertThat(cluster.roomToCut).contains(ANY_WITH_ROOM);

        byRequests(Collections.nCopies(
                        5,
                        "{name: a, firstAvailable: [{name: x, deviceClassName: gpu}, {name: y, deviceClassName: gpu-1g10gb}]}")
                .toArray(String[]::new));
        assertThat(cluster.roomToCut).contains(ANY_WITH_ROOM);
    }

    @Test
    void onlyTheDefaultSchedulerIsTakenAtItsWord() {
        cluster.complaint = "pod group is not ready";
        cluster.byLimit("gpu-7g80gb", 1);
        assertThat(cluster.roomToCut).isEmpty();

        cluster.podSpec = "schedulerName: batch,";
        cluster.byLimit("gpu-7g80gb", 1);
        assertThat(cluster.roomToCut).contains(Map.of("idle", 1L));

        cluster.podSpec += "schedulingGates: [{name: queue}],";
        cluster.byLimit("gpu-7g80gb", 1);
        assertThat(cluster.roomToCut).isEmpty();
    }

    @Test
    void aNominatedPodHasItsNode() {
        cluster.podStatus = "nominatedNodeName: idle,";
        cluster.byLimit("gpu-1g10gb", 1);

        assertThat(cluster.roomToCut).isEmpty();
    }

    @Test
    void aNominationThatTheSchedulerMayNeverClearHidesNoPod() {
        cluster.podStatus = "nominatedNodeName: full,";
        for (String spec : List.of("preemptionPolicy: Never,", "schedulerName: batch,")) {
            cluster.podSpec = spec;
            cluster.byLimit("gpu-7g80gb", 1);

            assertThat(cluster.roomToCut).as(spec).contains(Map.of("idle", 1L));
        }
    }

    @ParameterizedTest
    @CsvSource({"34, Never, false", "35, Never, true", "35, Always, false"})
    void anInitContainerBorrowsDevicesWhereTheSchedulerLetsIt(int minor, String restartPolicy, boolean fits) {
        cluster.features = Fixtures.version(minor, 3);
        cluster.podSpec =
                "initContainers: [{restartPolicy: %s, resources: {limits: {gpu.deckhouse.io/gpu-7g80gb: 1}}}],"
                        .formatted(restartPolicy);

        assertThat(cluster.byLimit("gpu-7g80gb", 1).isEmpty()).isEqualTo(fits);
        assertThat(cluster.roomToCut).contains(fits ? Map.of("idle", 1L) : Map.of());
    }

    @Test
    void aPodIsToldIfItFitsOnlyOnNodesThatAreNotPartitionable() {
        cluster.partitionable = PartitionableNodes.of(Set.of("cut"));
        Explanation told = cluster.byLimit("gpu-7g80gb", 1).orElseThrow();

        assertThat(told.reason()).isEqualTo(PendingReason.NOT_PARTITIONABLE);
        assertThat(told.message()).contains("7g80gb", "in turn", "node selector", "controller.maxPartitionableNodes");
        assertThat(cluster.byLimit("gpu-1g10gb", 1)).isEmpty();
    }

    @Test
    void whatIsOnOfferWithoutCountersNeedsNoPartitionableNode() {
        cluster.node(List.of(new Card(H100, 0).on("half").build()), held(slot(0, "3g.40gb", 0)));
        cluster.partitionable = PartitionableNodes.of(Set.of());

        assertThat(cluster.byLimit("gpu", 1)).isEmpty();
        assertThat(cluster.byLimit("gpu-3g40gb", 1)).isEmpty();
        assertThat(cluster.byRequest("{deviceClassName: gpu-mps-percent, capacity: {requests: {sharePercent: 25}}}"))
                .isEmpty();
        assertThat(cluster.byLimit("gpu-2g20gb", 1).map(Explanation::reason)).contains(PendingReason.NOT_PARTITIONABLE);
    }
}
