package io.kerf.controller.snapshot;

import static io.kerf.api.device.DeviceName.exclusive;
import static io.kerf.controller.Fixtures.ALL_GATES;
import static io.kerf.controller.Fixtures.H100;
import static io.kerf.controller.Fixtures.NO_GATES;
import static io.kerf.controller.Fixtures.node;
import static io.kerf.controller.Fixtures.slot;
import static io.kerf.controller.Fixtures.version;
import static io.kerf.controller.Fixtures.whole;
import static io.kerf.controller.Snapshots.rule;
import static io.kerf.controller.Snapshots.tainted;
import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.api.Names;
import io.kerf.api.device.DeviceName;
import io.kerf.api.device.Strategy;
import io.kerf.controller.Fixtures.Card;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class TaintRulesTest {
    private static final DeviceName WHOLE = exclusive(whole(0));
    private static final DeviceName MIG = exclusive(slot(0, "1g.10gb", 6));
    private static final TaintRule REPAIR = rule("repair", WHOLE, "repair:NoSchedule");

    private static Gpu gpu(TaintRule... rules) {
        return tainted(node(H100, 1), rules).getFirst();
    }

    @Test
    void aRuleOnTheWholeGpuIsCopiedToEachOfItsOtherDevices() {
        List<Gpu> gpus = tainted(node(H100, 2), REPAIR);
        Gpu gpu = gpus.getFirst();

        assertThat(gpu.potentialDevices(ALL_GATES)).hasSizeGreaterThan(20).allSatisfy(device -> {
            assertThat(gpu.taints(exclusive(device))).containsExactly(REPAIR);
            assertThat(gpu.copiedTaints(new DeviceName(device, Strategy.MPS))).containsExactly(REPAIR);
        });
        assertThat(gpu.copiedTaints(MIG)).containsExactly(REPAIR);
        assertThat(gpu.copiedTaints(WHOLE)).isEmpty();
        assertThat(gpus.getLast()).isEqualTo(node(H100, 2).getLast());
    }

    @Test
    void aRuleOnAMigOrSharedDeviceReachesWhatOverlapsItAndNoNeighbour() {
        var shared = new DeviceName(MIG.hardware(), Strategy.MPS);
        for (DeviceName named : List.of(MIG, shared)) {
            Gpu gpu = gpu(rule("ecc", named, "ecc:NoExecute"));

            assertThat(List.of(MIG, shared, WHOLE, exclusive(slot(0, "3g.40gb", 4))))
                    .allSatisfy(device -> assertThat(gpu.taints(device)).hasSize(1));
            assertThat(List.of(exclusive(slot(0, "1g.10gb", 5)), exclusive(slot(0, "4g.40gb", 0))))
                    .allSatisfy(device -> assertThat(gpu.taints(device)).isEmpty());
        }
    }

    @Test
    void aRuleForAPoolTaintsThatNodeAndNeedsNoCopy() {
        var pool = new TaintRule("pool", Names.pool("node-1"), null, REPAIR.taint(), Instant.EPOCH);
        List<Gpu> gpus = tainted(
                List.of(
                        new Card(H100, 0).build(),
                        new Card(H100, 0).on("node-2").build()),
                pool);

        assertThat(gpus.getFirst().taints(MIG)).containsExactly(pool);
        assertThat(gpus.getFirst().copiedTaints(MIG)).isEmpty();
        assertThat(gpus.getLast().taints(MIG)).isEmpty();
    }

    @Test
    void aPlacementThatTheGpuLacksTaintsNothing() {
        assertThat(gpu(rule("typo", exclusive(slot(0, "1g.5gb", 0)), "ecc:NoExecute"))
                        .taints(WHOLE))
                .isEmpty();
    }

    @Test
    void withoutTheGateNoRuleCounts() {
        assertThat(TaintRules.of(List.of(REPAIR), NO_GATES)).isEqualTo(TaintRules.NONE);
    }

    @Test
    void ofEqualTaintsTheOldestIsCopied() {
        var later = new TaintRule("a-later", null, WHOLE, REPAIR.taint(), Instant.EPOCH.plusSeconds(1));

        assertThat(gpu(later, REPAIR).copiedTaints(MIG)).containsExactly(REPAIR);
    }

    @Test
    void pastTheVersionsLimitThoseThatEvictStayAndOneTaintStandsForTheRest() {
        List<TaintRule> rules = new ArrayList<>(IntStream.range(0, 15)
                .mapToObj(i -> rule("rule-%02d".formatted(i), WHOLE, "key" + i + ":NoSchedule"))
                .toList());
        rules.add(rule("z", WHOLE, "drain=now:NoExecute"));
        Gpu gpu = new Card(H100, 0).build();

        assertThat(gpu.under(TaintRules.of(rules, version(34, 3))).copiedTaints(MIG))
                .map(rule -> rule.taint().toString())
                .containsExactly(
                        "drain=now:NoExecute",
                        "key0:NoSchedule",
                        "key1:NoSchedule",
                        "gpu.deckhouse.io/too-many-taints:NoSchedule");
        assertThat(gpu.under(TaintRules.of(rules, version(35, 0))).copiedTaints(MIG))
                .containsExactlyInAnyOrderElementsOf(rules);
        rules.add(REPAIR);
        assertThat(gpu.under(TaintRules.of(rules, version(35, 0))).copiedTaints(MIG))
                .hasSize(16);
    }
}
