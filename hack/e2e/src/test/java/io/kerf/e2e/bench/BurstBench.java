package io.kerf.e2e.bench;

import static io.kerf.e2e.bench.Scorecard.amount;
import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.e2e.harness.Cluster;
import io.kerf.e2e.harness.Hardware;
import io.kerf.e2e.harness.Namespace;
import io.kerf.e2e.harness.OnCluster;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** Seven partitions on each of eight GPUs, all asked for at once, from a driver that is slow to cut one. */
@OnCluster("--gpus h100:8 --untuned")
class BurstBench {
    private static final String DEVICES = "mig-.*-1g10gb-at\\d";
    private static final String ON_ONE_CARD = "mig-0000-18-.*-1g10gb-at\\d";
    private static final int ROUNDS = Integer.getInteger("burst.rounds", 5);
    private static final int DELAY_MILLIS = 200;
    private static final double LIMIT_SECONDS = 7 * DELAY_MILLIS / 1000.0;

    @Test
    void partitions(Cluster cluster, Namespace namespace, Hardware hardware) {
        cluster.exec("gpusim", "delay", "DeviceCreateGpuInstance", String.valueOf(DELAY_MILLIS));
        KubeletSide kubelet = new KubeletSide(cluster, namespace);
        Footprint node = Footprint.ofKerfNode(cluster);
        CpuShares before = CpuShares.ofThreads(node);
        CpuShares programsBefore = CpuShares.ofPrograms(cluster);
        Map<String, List<Double>> measured = kubelet.measure("burst", DEVICES, ROUNDS);
        CpuShares threads = CpuShares.ofThreads(node).since(before);
        CpuShares programs = CpuShares.ofPrograms(cluster).since(programsBefore);
        Map<String, List<Double>> alone = kubelet.measure("burst", ON_ONE_CARD, ROUNDS);
        cluster.exec("gpusim", "clear");
        List<Double> seconds =
                measured.get("burst").stream().map(millis -> millis / 1000).toList();
        assertThat(measured.get("claims")).containsExactly(56.0);
        assertThat(measured.get("refusals")).containsExactly(0.0);
        assertThat(alone.get("refusals")).containsExactly(0.0);
        assertThat(alone.get("claims")).containsExactly(7.0);
        assertThat(seconds).allSatisfy(taken -> assertThat(taken).isGreaterThan(LIMIT_SECONDS));
        hardware.awaitNoPartitions();

        double median = Samples.of(seconds).median();
        String limit = "one GPU's seven delays: " + amount(LIMIT_SECONDS, "s");
        Scorecard card = new Scorecard("56 partitions at once on 8 GPUs");
        card.judge("Median of " + ROUNDS, amount(median, "s"), limit, "1.1 times that", median <= 1.1 * LIMIT_SECONDS);
        card.note("The first", amount(seconds.getFirst(), "s"), "");
        card.note(
                "Seven on one GPU, median",
                amount(Samples.of(alone.get("burst")).median() / 1000, "s"),
                "");
        card.print();
        System.out.printf("CPU of kerf-node, for %d prepares and as many releases: %s%n", 56 * ROUNDS, threads);
        System.out.println("CPU of the node's programs meanwhile: " + programs);
    }
}
