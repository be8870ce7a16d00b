package io.kerf.controller.pending;

import static io.kerf.controller.Fixtures.A30;
import static io.kerf.controller.Fixtures.H100;
import static io.kerf.controller.Fixtures.MI300X;
import static io.kerf.controller.Fixtures.NO_GATES;
import static io.kerf.controller.Fixtures.T4;
import static io.kerf.controller.Fixtures.gpuClass;
import static io.kerf.controller.Fixtures.node;
import static io.kerf.controller.Fixtures.slot;
import static io.kerf.controller.Fixtures.whole;
import static io.kerf.controller.Snapshots.held;
import static io.kerf.controller.Snapshots.mps;
import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.controller.Fixtures;
import io.kerf.controller.Fixtures.Card;
import io.kerf.controller.snapshot.Gpu;
import io.kerf.controller.snapshot.HeldDevices;
import io.kerf.controller.snapshot.UnavailableReason;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;

class ExplainerTest {
    private static final String GPU_TAINT = "[{key: dedicated, value: ml, effect: NoSchedule}]";

    private final PendingCluster cluster = new PendingCluster();

    static void assertTold(Optional<Explanation> explanation, PendingReason reason, String... phrases) {
        assertThat(explanation).hasValueSatisfying(told -> {
            assertThat(told.reason()).as(told.message()).isEqualTo(reason);
            assertThat(told.message()).contains(phrases);
        });
    }

    private static List<Gpu> oneGpuOn(String node) {
        return List.of(new Card(H100, 0).on(node).build());
    }

    @Test
    void whatOnlyAnotherModeWouldGiveWaitsForAnAdministrator() {
        cluster.classes.set(0, Fixtures.gpuClass("gpu", "{offers: [Whole, MIG, TimeSlicing]}"));
        cluster.node(List.of(new Card(MI300X, 0).cutInto("1g.24gb", 7).build()));

        for (String name : List.of("gpu", "gpu-4g96gb", "gpu-4g96gb-ts-percent")) {
            assertTold(
                    cluster.byLimit(name, 1),
                    PendingReason.UNAVAILABLE,
                    "1 GPU is in another partition mode",
                    "another layout");
            assertThat(cluster.roomToCut.orElse(Map.of())).isEmpty();
        }
        assertThat(cluster.byLimit("gpu-1g24gb", 7)).isEmpty();
        assertTold(cluster.byLimit("gpu-1g24gb", 8), PendingReason.TOO_MANY, "no node has more than 7");

        cluster.features = Fixtures.NO_GATES;
        assertTold(cluster.byLimit("gpu-4g96gb", 1), PendingReason.UNAVAILABLE, "in another partition mode");
    }

    @Test
    void anIdleGpuInAnotherModeIsNoFreeSpace() {
        cluster.node(
                List.of(
                        new Card(MI300X, 0).build(),
                        new Card(MI300X, 1).cutInto("1g.24gb", 8).build()),
                held(whole(0)));

        assertTold(
                cluster.byLimit("gpu", 1),
                PendingReason.IN_USE,
                "the one GPU",
                "free now: gpu-1g24gb.",
                "1 GPU is in another partition mode");
    }

    @Test
    void heldForAnotherPod() {
        cluster.node(node(H100, 2), held(slot(0, "1g.10gb", 6)), held(whole(1)));
        cluster.holds.add(new HeldDevices("uid", List.of(slot(0, "4g.40gb", 0)), HeldDevices.Hidden.ALL, 0));

        assertTold(
                cluster.byLimit("gpu-3g40gb", 1), PendingReason.HELD, "held for another pod", "free now: gpu-2g20gb");
        assertTold(cluster.byLimit("gpu", 1), PendingReason.IN_USE, "in use");
        assertThat(cluster.byLimit("gpu-2g20gb", 1)).isEmpty();
    }

    @Test
    void allInUse() {
        cluster.node(node(H100, 2), held(whole(0)), held(slot(1, "3g.40gb", 4)));

        assertThat(cluster.byLimit("gpu", 1))
                .contains(new Explanation(
                        PendingReason.IN_USE,
                        "Waiting for 1 of gpu.deckhouse.io/gpu: all 2 GPUs that could give it are in use. It starts when"
                                + " enough is released; free now: gpu-4g40gb, gpu-3g40gb, gpu-2g20gb."));
        assertTold(cluster.byLimit("gpu-2g20gb", 3), PendingReason.IN_USE, "no node has more than 2 free");
    }

    @Test
    void freeSlicesInTheWrongPlacesAreFragmented() {
        cluster.node(node(H100, 1), held(slot(0, "1g.10gb", 0)), held(slot(0, "1g.10gb", 6)));

        assertTold(
                cluster.byLimit("gpu-3g40gb", 1), PendingReason.FRAGMENTED, "it is fragmented", "free now: gpu-2g20gb");
        assertTold(cluster.byLimit("gpu", 1), PendingReason.IN_USE, "the one GPU");
    }

    @Test
    void twoHalfGpusMakeNoWholeOne() {
        cluster.node(node(H100, 2), held(slot(0, "3g.40gb", 4)), held(slot(1, "3g.40gb", 4)));

        assertTold(cluster.byLimit("gpu", 1), PendingReason.FRAGMENTED, "no free piece of a GPU fits");
    }

    @Test
    void freeGpusOnDifferentNodesAreFragmented() {
        for (String name : List.of("a", "b")) {
            cluster.node(
                    List.of(
                            new Card(T4, 0).on(name).build(),
                            new Card(T4, 1).on(name).build()),
                    held(whole(0)));
        }

        assertTold(cluster.byLimit("gpu", 2), PendingReason.FRAGMENTED, "no node has more than 1 free");
    }

    @Test
    void aProfileWithOnePlaceIsInUseHoweverMuchIsFreeBesideIt() {
        cluster.node(node(H100, 1), held(slot(0, "1g.10gb+me", 6)));

        assertTold(cluster.byLimit("gpu-1g10gb-me", 1), PendingReason.IN_USE, "the one GPU");
    }

    @Test
    void sharesAreFragmentedOnlyIfTheRestsAddUp() {
        cluster.node(node(T4, 2), mps(whole(0), 70), mps(whole(1), 60));
        String share = "{deviceClassName: gpu-mps-percent, capacity: {requests: {sharePercent: %d}}}";

        assertThat(cluster.byRequest(share.formatted(40))).isEmpty();
        assertTold(
                cluster.byRequest(share.formatted(70)),
                PendingReason.FRAGMENTED,
                "1 share of 70%",
                "more than 40% free");
        assertTold(cluster.byRequest(share.formatted(71)), PendingReason.IN_USE, "more than 40% free");
    }

    @Test
    void noGpuHasTheProfile() {
        cluster.classes.add(gpuClass("half", "{nvidia: {mig: {profile: 3g.40gb}}}"));
        cluster.node(node(A30, 1));

        assertTold(
                cluster.byLimit("half", 1),
                PendingReason.NO_MATCH,
                "GPUClass half has the profile 3g.40gb",
                "1g.6gb, 1g.6gb+me");
        cluster.complaint = "request gpu: device class gpu-3g40gb does not exist";
        assertTold(
                cluster.byRequest("{deviceClassName: gpu-3g40gb}"),
                PendingReason.NO_MATCH,
                "has the profile 3g.40gb",
                "gpu-1g6gb");
    }

    @Test
    void noGpuAtAll() {
        assertTold(cluster.byLimit("gpu", 1), PendingReason.NO_MATCH, "no node has a GPU");

        cluster.node("node-1", "{}", "[]", List.of()).outages.put("card", UnavailableReason.NO_DRIVER);
        assertTold(cluster.byLimit("gpu", 1), PendingReason.UNAVAILABLE, "1 GPU is without a working driver");
    }

    @Test
    void aClassThatIsGoneOrEmptyIsNamed() {
        cluster.classes.add(gpuClass("big", "{requirements: {minMemory: 100Gi}}"));
        cluster.node(node(H100, 1));

        assertTold(cluster.byLimit("big", 1), PendingReason.NO_MATCH, "no GPU belongs to GPUClass big");
        cluster.complaint = "1 Insufficient gpu.deckhouse.io/gone.";
        assertTold(cluster.byLimit("gone", 1), PendingReason.NO_MATCH, "no GPUClass offers \"gone\"");
    }

    @Test
    void gpusOutOfServiceAreCountedByCause() {
        cluster.node(
                List.of(
                        new Card(H100, 0).sick().build(),
                        new Card(H100, 1).sick().build(),
                        new Card(H100, 2).build()),
                held(whole(2)));
        cluster.outages.put("node-1-0", UnavailableReason.UNHEALTHY);
        cluster.outages.put("node-1-1", UnavailableReason.CORDONED);

        assertTold(cluster.byLimit("gpu", 2), PendingReason.UNAVAILABLE, "1 GPU is unhealthy and 1 GPU is cordoned");
        assertTold(cluster.byLimit("gpu", 1), PendingReason.IN_USE, "Also, 1 GPU is unhealthy and 1 GPU is cordoned.");
    }

    @Test
    void aGpusOwnStateCanRuleOutSomeOfItsDevices() {
        cluster.node(List.of(
                new Card(H100, 0).withFixed("1g.10gb", 0).build(),
                new Card(H100, 1).lockedInMode(true).build(),
                new Card(H100, 2).withSick("1g.10gb", 0).build()));

        assertTold(
                cluster.byLimit("gpu", 1),
                PendingReason.UNAVAILABLE,
                "partitions that stay",
                "switch MIG mode",
                "unhealthy");
    }

    @Test
    void aGateIsOff() {
        cluster.features = NO_GATES;
        cluster.node(node(H100, 1));

        assertTold(
                cluster.byLimit("gpu-1g10gb", 1), PendingReason.GATE_OFF, "DRAPartitionableDevices", "free now: gpu.");
        assertTold(
                cluster.byRequest("{deviceClassName: gpu-mps-percent}"),
                PendingReason.GATE_OFF,
                "DRAConsumableCapacity");
    }

    @Test
    void moreThanAnyNodeHas() {
        cluster.node(node(H100, 2)).node(oneGpuOn("other"));

        assertTold(
                cluster.byLimit("gpu", 3),
                PendingReason.TOO_MANY,
                "3 of gpu.deckhouse.io/gpu: no node has more than 2");
    }

    @Test
    void aPodThatWaitsForSomethingElseIsToldNothing() {
        cluster.node(node(H100, 2), held(whole(0)));
        assertThat(cluster.byLimit("gpu", 1))
                .as("nodes without GPUs complain of devices too")
                .isEmpty();

        cluster.complaint = "0/1 nodes are available: 1 Insufficient cpu. no new claims to deallocate";
        assertThat(cluster.byLimit("gpu", 2)).isEmpty();
    }

    @Test
    void onlyTheNodesThatThePodMayRunOnCount() {
        cluster.node("busy", "{zone: a, rank: '1'}", "[]", oneGpuOn("busy"), held(whole(0)))
                .node("idle", "{zone: b, rank: '2'}", GPU_TAINT, oneGpuOn("idle"));
        String tolerant = "tolerations: [{key: dedicated, value: ml}],";
        String affinity = tolerant
                + "affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [%s]}}},";

        assertTold(
                cluster.byLimit("gpu", 1),
                PendingReason.IN_USE,
                "room on nodes that are ruled out by the taint dedicated");
        for (String spec : List.of(
                tolerant,
                "tolerations: [{operator: Exists}],",
                affinity.formatted("{matchExpressions: [{key: rank, operator: Gt, values: ['1']}]}"),
                affinity.formatted("{}, {matchFields: [{key: metadata.name, operator: In, values: [idle]}]}"))) {
            cluster.podSpec = spec;
            assertThat(cluster.byLimit("gpu", 1)).as(spec).isEmpty();
        }
        for (String spec : List.of(
                tolerant + "nodeSelector: {zone: a},",
                affinity.formatted("{matchExpressions: [{key: zone, operator: NotIn, values: [b]}]}"))) {
            cluster.podSpec = spec;
            assertTold(
                    cluster.byLimit("gpu", 1),
                    PendingReason.IN_USE,
                    "ruled out by the pod's node selector or affinity");
        }
    }

    @Test
    void aCordonedNodeIsNotThePodsToTolerate() {
        cluster.node("node-1", "{}", "[{key: node.kubernetes.io/unschedulable, effect: NoSchedule}]", node(H100, 1));

        assertTold(cluster.byLimit("gpu", 1), PendingReason.UNAVAILABLE, "cordoned or not ready");
    }

    @Test
    void gpusThatWereNeverDescribedAreMentioned() {
        cluster.node(node(T4, 1))
                .node("new", "{age: new}", "[]", List.of())
                .outages
                .put("card", UnavailableReason.NO_DRIVER);

        assertTold(cluster.byLimit("gpu", 2), PendingReason.TOO_MANY, "cannot see", "without a working driver");
        cluster.podSpec = "nodeSelector: {age: new},";
        assertTold(cluster.byLimit("gpu", 1), PendingReason.UNAVAILABLE, "1 GPU is without a working driver");
    }

    @Test
    void freeGpusOnNodesThatAreTooSmallAreNotFragments() {
        cluster.node(node(H100, 2), held(whole(0)), held(whole(1)))
                .node(oneGpuOn("a"))
                .node(oneGpuOn("b"));

        assertTold(cluster.byLimit("gpu", 2), PendingReason.IN_USE, "no node has more than 1 free");
    }

    @Test
    void everyNodeWithGpusMayBeRuledOut() {
        cluster.node("node-1", "{}", GPU_TAINT, node(H100, 1));

        assertTold(cluster.byLimit("gpu", 1), PendingReason.NODES_RULED_OUT, "the taint dedicated");
    }
}
