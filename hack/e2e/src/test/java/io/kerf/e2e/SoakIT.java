package io.kerf.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.kerf.e2e.harness.Cluster;
import io.kerf.e2e.harness.Faults;
import io.kerf.e2e.harness.Hardware;
import io.kerf.e2e.harness.Jobs;
import io.kerf.e2e.harness.Namespace;
import io.kerf.e2e.harness.OnCluster;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;

/** Faults in a seeded order, while Jobs come and go. {@code hack/bench soak} runs a long one. */
@OnCluster("--gpus h100:8")
class SoakIT {
    private static final Duration LENGTH = Duration.ofSeconds(Integer.getInteger("soak.seconds", 30));

    /** A run of this length has every fault, and watches memory. */
    private static final Duration FULL_RUN = Duration.ofMinutes(5);

    private static final Duration LONGER_THAN_A_CALL = Duration.ofSeconds(25);
    private static final Duration PAUSE = Duration.ofSeconds(4);

    private final Random random = new Random(Integer.getInteger("seed", 1));

    @Test
    void nothingLeaksNothingIsUsedTwiceAndNoPodIsStuck(Cluster cluster, Namespace namespace, Hardware hardware) {
        try (var jobs = new Jobs(cluster, namespace, random, Jobs.ONLY_VIOLATIONS_FAIL)) {
            boolean full = LENGTH.compareTo(FULL_RUN) >= 0;
            Instant end = Instant.now().plus(full ? LENGTH.multipliedBy(2).dividedBy(3) : LENGTH);
            List<Map.Entry<String, Runnable>> faults =
                    new ArrayList<>(faults(cluster, jobs).entrySet());
            Collections.shuffle(faults, random);
            for (int i = 0; Instant.now().isBefore(end) || (full && i < faults.size()); i++) {
                churn(jobs, PAUSE);
                System.out.println("Soak: " + faults.get(i % faults.size()).getKey());
                faults.get(i % faults.size()).getValue().run();
            }
            if (full) {
                checkMemory(cluster, jobs);
            }
            drain(jobs);
            System.out.printf("Soak: %d Jobs completed, %d pods evicted%n", jobs.created(), jobs.evictions());
        }
        hardware.awaitUntouched();
    }

    private Map<String, Runnable> faults(Cluster cluster, Jobs jobs) {
        var faults = new Faults(cluster);
        Map<String, Runnable> all = faults.harmless();
        all.put("the node reboots", () -> {
            cluster.reboot();
            jobs.replaceHalfStartedPods();
        });
        all.put("the state disk is full", () -> faults.whileTheStateDiskIsFull(() -> churn(jobs, PAUSE)));
        all.put("a call hangs", () -> {
            cluster.exec("gpusim", "hang", "DeviceGetMigMode", "--gpu", Integer.toString(random.nextInt(Jobs.GPUS)));
            churn(jobs, LONGER_THAN_A_CALL);
            cluster.exec("gpusim", "clear");
        });
        all.put("a GPU falls sick", () -> {
            String gpu = Integer.toString(random.nextInt(Jobs.GPUS));
            cluster.exec("gpusim", "xid", gpu, "48");
            churn(jobs, PAUSE);
            cluster.exec("gpusim", "heal", gpu);
        });
        all.put("the driver is upgraded", () -> {
            drain(jobs);
            faults.upgradeDriver("580.%d.01".formatted(106 + jobs.created()));
        });
        return all;
    }

    /** Restarts reset memory, so the last third has none: half of it to warm up, and half to show any growth. */
    private static void checkMemory(Cluster cluster, Jobs jobs) {
        churn(jobs, LENGTH.dividedBy(6));
        List<Long> warm = residentMiB(cluster);
        churn(jobs, LENGTH.dividedBy(6));
        List<Long> late = residentMiB(cluster);
        System.out.printf("Soak: resident MiB of kerf-node and the controllers went from %s to %s%n", warm, late);
        for (int i = 0; i < warm.size(); i++) {
            assertThat(late.get(i)).isLessThan(warm.get(i) * 11 / 10);
        }
    }

    private static List<Long> residentMiB(Cluster cluster) {
        String script =
                "for pid in $(pgrep -f 'kerf/node[.]args') $(pgrep -f 'kerf/controller[.]args'); do ps -o rss= -p $pid; done";
        return cluster.exec("sh", "-c", script).lines().stream()
                .map(line -> Long.parseLong(line.strip()) / 1024)
                .toList();
    }

    private static void churn(Jobs jobs, Duration time) {
        Instant end = Instant.now().plus(time);
        await().forever().pollInSameThread().pollInterval(Duration.ofSeconds(1)).until(() -> {
            if (jobs.unfinished() < 8) {
                jobs.create(4);
            }
            return Instant.now().isAfter(end);
        });
    }

    private static void drain(Jobs jobs) {
        await().atMost(Duration.ofMinutes(4))
                .pollInSameThread()
                .pollInterval(Duration.ofSeconds(1))
                .until(() -> jobs.unfinished() == 0);
    }
}
