package io.kerf.controller.pending;

import static io.kerf.api.device.DeviceName.exclusive;
import static io.kerf.controller.Fixtures.H100;
import static io.kerf.controller.Fixtures.node;
import static io.kerf.controller.Fixtures.slot;
import static io.kerf.controller.Fixtures.whole;
import static io.kerf.controller.Snapshots.held;
import static io.kerf.controller.Snapshots.rule;
import static io.kerf.controller.Snapshots.tainted;
import static io.kerf.controller.pending.ExplainerTest.assertTold;
import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.controller.Fixtures.Card;
import io.kerf.controller.snapshot.TaintRule;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;

class TaintExplanationTest {
    private static final TaintRule REPAIR = rule("fan", exclusive(whole(0)), "repair=fan:NoSchedule");
    private static final String TAINTED = "1 GPU is tainted by DeviceTaintRule fan (repair=fan:NoSchedule)";

    private final PendingCluster cluster = new PendingCluster();

    private Optional<Explanation> tolerating(String toleration) {
        return cluster.byRequest("{deviceClassName: gpu-1g10gb, tolerations: [%s]}".formatted(toleration));
    }

    @Test
    void aPodIsToldTheRuleAndItsTaint() {
        cluster.node(tainted(node(H100, 1), REPAIR));

        assertThat(cluster.byLimit("gpu-1g10gb", 1))
                .contains(new Explanation(
                        PendingReason.UNAVAILABLE,
                        "Waiting for 1 of gpu.deckhouse.io/gpu-1g10gb: " + TAINTED
                                + ". A taint holds until its rule is deleted, unless the claim tolerates it."));
    }

    @Test
    void onlyAMatchingTolerationLiftsIt() {
        cluster.node(tainted(node(H100, 1), REPAIR));

        for (String matching : List.of(
                "{operator: Exists}",
                "{key: repair, operator: Exists, effect: NoSchedule}",
                "{key: repair, operator: Equal, value: fan}")) {
            assertThat(tolerating(matching)).as(matching).isEmpty();
        }
        for (String other : List.of(
                "{key: other, operator: Exists}",
                "{operator: Exists, effect: NoExecute}",
                "{key: repair, operator: Equal}",
                "{key: repair, operator: Equal, value: pump}")) {
            assertTold(tolerating(other), PendingReason.UNAVAILABLE, TAINTED);
        }
    }

    @Test
    void aToleratedRuleIsNotNamed() {
        cluster.node(tainted(node(H100, 1), REPAIR, rule("all", null, "reserved:NoSchedule")));

        assertTold(tolerating("{key: reserved, operator: Exists}"), PendingReason.UNAVAILABLE, TAINTED + ".");
    }

    @Test
    void whoToleratesItIsToldWhatElseIsInTheWay() {
        cluster.node(
                tainted(node(H100, 2), rule("all", null, "reserved:NoSchedule")),
                held(slot(0, "1g.10gb", 0)),
                held(slot(1, "1g.10gb", 0)));

        assertTold(
                cluster.byRequest("{deviceClassName: gpu, tolerations: [{operator: Exists}]}"),
                PendingReason.FRAGMENTED,
                "fragmented");
    }

    @Test
    void itIsNamedBesideOtherObstacles() {
        cluster.node(tainted(node(H100, 2), REPAIR), held(whole(1)));
        assertTold(cluster.byLimit("gpu", 1), PendingReason.IN_USE, "Also, " + TAINTED);

        cluster.node(tainted(
                List.of(new Card(H100, 0).build(), new Card(H100, 1).sick().build()), REPAIR));
        assertTold(
                cluster.byLimit("gpu", 1),
                PendingReason.UNAVAILABLE,
                "1 GPU is unhealthy and " + TAINTED,
                "describe physicalgpus");
    }

    @Test
    void oneTaintedGpuStopsARequestForAll() {
        cluster.node(tainted(node(H100, 2), REPAIR));

        assertTold(
                cluster.byRequest("{deviceClassName: gpu, allocationMode: All}"), PendingReason.UNAVAILABLE, TAINTED);
    }
}
