package io.kerf.e2e.bench;

import static io.kerf.e2e.bench.Scorecard.amount;

import io.kerf.e2e.harness.Cluster;
import io.kerf.e2e.harness.Namespace;
import io.kerf.e2e.harness.OnCluster;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;

/** How long a driver takes to prepare a whole GPU, as the kubelet sees it. */
@OnCluster("--gpus h100:8 --untuned")
class PrepareBench {
    private static final String DEVICES = System.getProperty("dra.devices", "gpu(-\\p{XDigit}+){4}");
    private static final int CALLS = Integer.getInteger("prepare.calls", 100);
    private static final int RESTARTS = Integer.getInteger("prepare.restarts", 5);

    @Test
    void wholeCards(Cluster cluster, Namespace namespace) {
        String setup = System.getProperty("dra.setup", "");
        if (!setup.isEmpty()) {
            cluster.exec(setup);
        }
        KubeletSide kubelet = new KubeletSide(cluster, namespace);
        Map<String, List<Double>> calls = explained(cluster, () -> kubelet.measure("prepare", DEVICES, CALLS));
        double floor = Samples.of(calls.get("floor")).median();
        Samples prepare = Samples.of(calls.get("prepare"));
        double median = prepare.median();

        Scorecard card = new Scorecard("Prepare of a whole GPU by %s, %d calls".formatted(KubeletSide.DRIVER, CALLS));
        card.judge("Median", ms(median), "floor: " + ms(floor), "2.3 times the floor", median <= 2.3 * floor);
        card.note("Mean", ms(prepare.mean()), "");
        card.note("95th percentile", ms(prepare.percentile(95)), "");
        card.note("Median release", ms(Samples.of(calls.get("release")).median()), "");
        card.note(
                "The floor with a rename and a sync of the folder",
                ms(Samples.of(calls.get("atomic floor")).median()),
                "");
        if (RESTARTS == 0) {
            card.note("First call", ms(calls.get("prepare").getFirst()), "");
        } else {
            Map<String, List<Double>> firsts = kubelet.measure("start", DEVICES, RESTARTS);
            judgeFirst(card, "the moment it has a socket", firsts.get("first at once"), median);
            judgeFirst(card, "once its pod is ready", firsts.get("first when ready"), median);
        }
        card.print();
    }

    private static <T> T explained(Cluster cluster, Supplier<T> calls) {
        if (!KubeletSide.DRIVER.equals(KubeletSide.KERF)) {
            return calls.get();
        }
        Footprint node = Footprint.ofKerfNode(cluster);
        CpuShares before = CpuShares.ofThreads(node);
        T result = calls.get();
        System.out.println("CPU of kerf-node: " + CpuShares.ofThreads(node).since(before));
        return result;
    }

    private static void judgeFirst(Scorecard card, String when, List<Double> calls, double usual) {
        double first = Samples.of(calls).median();
        card.judge("First call, " + when, ms(first), "median: " + ms(usual), "5 times the median", first <= 5 * usual);
    }

    private static String ms(double value) {
        return amount(value, "ms");
    }
}
