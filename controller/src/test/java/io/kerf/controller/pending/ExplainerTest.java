package io.kerf.controller.pending;

import static io.kerf.controller.Fixtures.A30;
import static io.kerf.controller.Fixtures.H100;
import static io.kerf.controller.Fixtures.NO_GATES;
import static io.kerf.controller.Fixtures.T4;
import static io.kerf.controller.Fixtures.gpuClass;
import static io.kerf.controller.Fixtures.node;
import static io.kerf.controller.Fixtures.slot;
import static io.kerf.controller.Fixtures.whole;
import static io.kerf.controller.Stocks.held;
import static io.kerf.controller.Stocks.mps;
import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.controller.Fixtures.Card;
import io.kerf.controller.snapshot.Gpu;
import io.kerf.controller.snapshot.UnavailableReason;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;

class ExplainerTest {
    private static final String GPU_TAINT = "[{key: dedicated, value: ml, effect: NoSchedule}]";

    private final PendingCluster scene = new PendingCluster();

    static void assertTold(Optional<Explanation> explanation, PendingReason reason, String... phrases) {
        assertThat(explanation).hasValueSatisfying(told -> {
            assertThat(told.reason()).as(told.message()).isEqualTo(reason);
            assertThat(told.message()).contains(phrases);
        });
    }

    private static List<Gpu> oneCardOn(String node) {
        return List.of(new Card(H100, 0).on(node).build());
    }

    @Test
    void allInUse() {
        scene.node(node(H100, 2), held(whole(0)), held(slot(1, "3g.40gb", 4)));

        assertThat(scene.byLimit("gpu", 1))
                .contains(new Explanation(
                        PendingReason.IN_USE,
                        "Waiting for 1 of gpu.deckhouse.io/gpu: all 2 GPUs that could give it are in use. It starts when"
                                + " enough is released; free now: gpu-4g40gb, gpu-3g40gb, gpu-2g20gb."));
        assertTold(scene.byLimit("gpu-2g20gb", 3), PendingReason.IN_USE, "no node has more than 2 free");
    }

    @Test
    void freeSlicesInTheWrongPlacesAreFragmented() {
        scene.node(node(H100, 1), held(slot(0, "1g.10gb", 0)), held(slot(0, "1g.10gb", 6)));

        assertTold(
                scene.byLimit("gpu-3g40gb", 1), PendingReason.FRAGMENTED, "it is fragmented", "free now: gpu-2g20gb");
        assertTold(scene.byLimit("gpu", 1), PendingReason.IN_USE, "the one GPU");
    }

    @Test
    void twoHalfCardsMakeNoWholeOne() {
        scene.node(node(H100, 2), held(slot(0, "3g.40gb", 4)), held(slot(1, "3g.40gb", 4)));

        assertTold(scene.byLimit("gpu", 1), PendingReason.FRAGMENTED, "no free piece of a GPU fits");
    }

    @Test
    void freeCardsOnDifferentNodesAreFragmented() {
        for (String name : List.of("a", "b")) {
            scene.node(
                    List.of(
                            new Card(T4, 0).on(name).build(),
                            new Card(T4, 1).on(name).build()),
                    held(whole(0)));
        }

        assertTold(scene.byLimit("gpu", 2), PendingReason.FRAGMENTED, "no node has more than 1 free");
    }

    @Test
    void aProfileWithOnePlaceIsInUseHoweverMuchIsFreeBesideIt() {
        scene.node(node(H100, 1), held(slot(0, "1g.10gb+me", 6)));

        assertTold(scene.byLimit("gpu-1g10gb-me", 1), PendingReason.IN_USE, "the one GPU");
    }

    @Test
    void sharesAreFragmentedOnlyIfTheRestsAddUp() {
        scene.node(node(T4, 2), mps(whole(0), 70), mps(whole(1), 60));
        String share = "{deviceClassName: gpu-mps-percent, capacity: {requests: {sharePercent: %d}}}";

        assertThat(scene.byRequest(share.formatted(40))).isEmpty();
        assertTold(
                scene.byRequest(share.formatted(70)), PendingReason.FRAGMENTED, "1 share of 70%", "more than 40% free");
        assertTold(scene.byRequest(share.formatted(71)), PendingReason.IN_USE, "more than 40% free");
    }

    @Test
    void noCardHasTheProfile() {
        scene.classes.add(gpuClass("half", "{nvidia: {mig: {profile: 3g.40gb}}}"));
        scene.node(node(A30, 1));

        assertTold(
                scene.byLimit("half", 1),
                PendingReason.NO_MATCH,
                "GPUClass half has the profile 3g.40gb",
                "1g.6gb, 1g.6gb+me");
        scene.complaint = "request gpu: device class gpu-3g40gb does not exist";
        assertTold(
                scene.byRequest("{deviceClassName: gpu-3g40gb}"),
                PendingReason.NO_MATCH,
                "has the profile 3g.40gb",
                "gpu-1g6gb");
    }

    @Test
    void noCardAtAll() {
        assertTold(scene.byLimit("gpu", 1), PendingReason.NO_MATCH, "no node has a GPU");

        scene.node("node-1", "{}", "[]", List.of()).outages.put("card", UnavailableReason.NO_DRIVER);
        assertTold(scene.byLimit("gpu", 1), PendingReason.UNAVAILABLE, "1 GPU is without a working driver");
    }

    @Test
    void aClassThatIsGoneOrEmptyIsNamed() {
        scene.classes.add(gpuClass("big", "{requirements: {minMemory: 100Gi}}"));
        scene.node(node(H100, 1));

        assertTold(scene.byLimit("big", 1), PendingReason.NO_MATCH, "no GPU belongs to GPUClass big");
        scene.complaint = "1 Insufficient gpu.deckhouse.io/gone.";
        assertTold(scene.byLimit("gone", 1), PendingReason.NO_MATCH, "no GPUClass offers \"gone\"");
    }

    @Test
    void cardsOutOfServiceAreCountedByCause() {
        scene.node(
                List.of(
                        new Card(H100, 0).sick().build(),
                        new Card(H100, 1).sick().build(),
                        new Card(H100, 2).build()),
                held(whole(2)));
        scene.outages.put("node-1-0", UnavailableReason.UNHEALTHY);
        scene.outages.put("node-1-1", UnavailableReason.CORDONED);

        assertTold(scene.byLimit("gpu", 2), PendingReason.UNAVAILABLE, "1 GPU is unhealthy and 1 GPU is cordoned");
        assertTold(scene.byLimit("gpu", 1), PendingReason.IN_USE, "Also, 1 GPU is unhealthy and 1 GPU is cordoned.");
    }

    @Test
    void aCardsOwnStateCanRuleOutSomeOfItsDevices() {
        scene.node(List.of(
                new Card(H100, 0).withFixed("1g.10gb", 0).build(),
                new Card(H100, 1).lockedInMode(true).build(),
                new Card(H100, 2).withSick("1g.10gb", 0).build()));

        assertTold(
                scene.byLimit("gpu", 1),
                PendingReason.UNAVAILABLE,
                "partitions that stay",
                "switch MIG mode",
                "unhealthy");
    }

    @Test
    void aGateIsOff() {
        scene.features = NO_GATES;
        scene.node(node(H100, 1));

        assertTold(scene.byLimit("gpu-1g10gb", 1), PendingReason.GATE_OFF, "DRAPartitionableDevices", "free now: gpu.");
        assertTold(
                scene.byRequest("{deviceClassName: gpu-mps-percent}"), PendingReason.GATE_OFF, "DRAConsumableCapacity");
    }

    @Test
    void moreThanAnyNodeHas() {
        scene.node(node(H100, 2)).node(oneCardOn("other"));

        assertTold(
                scene.byLimit("gpu", 3), PendingReason.TOO_MANY, "3 of gpu.deckhouse.io/gpu: no node has more than 2");
    }

    @Test
    void aPodThatWaitsForSomethingElseIsToldNothing() {
        scene.node(node(H100, 2), held(whole(0)));
        assertThat(scene.byLimit("gpu", 1))
                .as("nodes without GPUs complain of devices too")
                .isEmpty();

        scene.complaint = "0/1 nodes are available: 1 Insufficient cpu. no new claims to deallocate";
        assertThat(scene.byLimit("gpu", 2)).isEmpty();
    }

    @Test
    void onlyTheNodesThatThePodMayRunOnCount() {
        scene.node("busy", "{zone: a, rank: '1'}", "[]", oneCardOn("busy"), held(whole(0)))
                .node("idle", "{zone: b, rank: '2'}", GPU_TAINT, oneCardOn("idle"));
        String tolerant = "tolerations: [{key: dedicated, value: ml}],";
        String affinity = tolerant
                + "affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [%s]}}},";

        assertTold(
                scene.byLimit("gpu", 1),
                PendingReason.IN_USE,
                "room on nodes that are ruled out by the taint dedicated");
        for (String spec : List.of(
                tolerant,
                "tolerations: [{operator: Exists}],",
                affinity.formatted("{matchExpressions: [{key: rank, operator: Gt, values: ['1']}]}"),
                affinity.formatted("{}, {matchFields: [{key: metadata.name, operator: In, values: [idle]}]}"))) {
            scene.podSpec = spec;
            assertThat(scene.byLimit("gpu", 1)).as(spec).isEmpty();
        }
        for (String spec : List.of(
                tolerant + "nodeSelector: {zone: a},",
                affinity.formatted("{matchExpressions: [{key: zone, operator: NotIn, values: [b]}]}"))) {
            scene.podSpec = spec;
            assertTold(
                    scene.byLimit("gpu", 1), PendingReason.IN_USE, "ruled out by the pod's node selector or affinity");
        }
    }

    @Test
    void aCordonedNodeIsNotThePodsToTolerate() {
        scene.node("node-1", "{}", "[{key: node.kubernetes.io/unschedulable, effect: NoSchedule}]", node(H100, 1));

        assertTold(scene.byLimit("gpu", 1), PendingReason.UNAVAILABLE, "cordoned or not ready");
    }

    @Test
    void cardsThatWereNeverDescribedAreMentioned() {
        scene.node(node(T4, 1))
                .node("new", "{age: new}", "[]", List.of())
                .outages
                .put("card", UnavailableReason.NO_DRIVER);

        assertTold(scene.byLimit("gpu", 2), PendingReason.TOO_MANY, "cannot see", "without a working driver");
        scene.podSpec = "nodeSelector: {age: new},";
        assertTold(scene.byLimit("gpu", 1), PendingReason.UNAVAILABLE, "1 GPU is without a working driver");
    }

    @Test
    void freeCardsOnNodesThatAreTooSmallAreNotFragments() {
        scene.node(node(H100, 2), held(whole(0)), held(whole(1)))
                .node(oneCardOn("a"))
                .node(oneCardOn("b"));

        assertTold(scene.byLimit("gpu", 2), PendingReason.IN_USE, "no node has more than 1 free");
    }

    @Test
    void everyNodeWithCardsMayBeRuledOut() {
        scene.node("node-1", "{}", GPU_TAINT, node(H100, 1));

        assertTold(scene.byLimit("gpu", 1), PendingReason.NODES_RULED_OUT, "the taint dedicated");
    }
}
