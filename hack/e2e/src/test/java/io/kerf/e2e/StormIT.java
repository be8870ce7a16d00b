package io.kerf.e2e;

import static org.awaitility.Awaitility.await;

import io.kerf.e2e.harness.Cluster;
import io.kerf.e2e.harness.Hardware;
import io.kerf.e2e.harness.Jobs;
import io.kerf.e2e.harness.Namespace;
import io.kerf.e2e.harness.OnCluster;
import java.time.Duration;
import java.util.Random;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;

/** Jobs of every kind, in bursts, on four GPUs. {@code hack/bench storm} runs a long one. */
@OnCluster(value = OnCluster.CONTROL_PLANE, node = "--gpus h100:8")
@Order(3)
class StormIT {
    private static final int PODS = Integer.getInteger("storm.pods", 30);
    private static final int BURST = 20;

    @Test
    void everyJobCompletesAndNoHardwareHasConflictingUsers(Cluster cluster, Namespace namespace, Hardware hardware) {
        try (var jobs =
                new Jobs(cluster, namespace, new Random(Integer.getInteger("seed", 1)), Jobs.ONLY_EVICTIONS_PASS)) {
            await().atMost(Duration.ofSeconds(180 + 4L * PODS))
                    .pollInSameThread()
                    .pollInterval(Duration.ofSeconds(1))
                    .until(() -> {
                        if (jobs.created() < PODS && jobs.unfinished() <= BURST / 2) {
                            jobs.create(Math.min(BURST, PODS - jobs.created()));
                        }
                        return jobs.created() == PODS && jobs.unfinished() == 0;
                    });
            long rescheduled = cluster
                    .kerf()
                    .kubectl("logs", "-l", "app.kubernetes.io/name=kerf-controller", "--tail=-1")
                    .lines()
                    .stream()
                    .filter(line -> line.contains("refused, to be scheduled again"))
                    .count();
            System.out.printf(
                    "Storm: %d Jobs completed, %d pods evicted, %d shares rescheduled before binding%n",
                    PODS, jobs.evictions(), rescheduled);
        }
        hardware.awaitUntouched();
    }
}
