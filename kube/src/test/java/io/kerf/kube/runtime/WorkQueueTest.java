package io.kerf.kube.runtime;

import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.client.KubernetesClientException;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

class WorkQueueTest {
    private final BlockingQueue<String> runs = new LinkedBlockingQueue<>();

    private String nextRun() throws InterruptedException {
        return runs.poll(1, TimeUnit.MINUTES);
    }

    @Test
    void queuesOfOneNameAreCountedAsOne() {
        try (var _ = new WorkQueue("twin", 1, runs::add);
                var _ = new WorkQueue("twin", 1, runs::add)) {
            assertThat(WorkQueue.allStats()).extracting(WorkQueue.Stats::name).containsOnlyOnce("twin");
        }
    }

    @Test
    void additionsDuringARunBecomeOneMoreRunAndHoldUpNoOtherKey() throws InterruptedException {
        var release = new CompletableFuture<Void>();
        try (var queue = new WorkQueue("test", 2, key -> {
            runs.add(key);
            if (key.equals("slow")) {
                release.join();
            }
        })) {
            queue.add("slow");
            assertThat(nextRun()).isEqualTo("slow");
            queue.add("slow");
            queue.add("slow");
            queue.add("quick");
            assertThat(nextRun()).isEqualTo("quick");
            assertThat(runs).isEmpty();

            release.complete(null);
            assertThat(nextRun()).isEqualTo("slow");
            assertThat(runs).isEmpty();
        }
    }

    @Test
    void aFailureIsRetriedUntilItPasses() throws InterruptedException {
        var failures = new AtomicInteger(2);
        try (var queue = new WorkQueue("test", 1, key -> {
            runs.add(key);
            if (failures.getAndDecrement() > 0) {
                throw new KubernetesClientException("stale", 409, null);
            }
        })) {
            queue.add("key");
            assertThat(List.of(nextRun(), nextRun(), nextRun())).containsOnly("key");
        }
    }
}
