package io.kerf.node;

import static io.kerf.node.TestNode.GPU;
import static io.kerf.node.TestNode.WHOLE;
import static io.kerf.node.TestNode.eventually;
import static io.kerf.node.TestNode.mig;
import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.api.adapter.AdapterException.Reason;
import io.kerf.node.kubelet.wire.Claim;
import io.kerf.node.kubelet.wire.HealthStatus;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Two live instances on one node's files and GPUs. */
class RollingUpgradeTest extends WithFakeGpus {
    private NodeAgent old;

    @BeforeEach
    void startBoth() throws IOException {
        node.period = Duration.ofMillis(20);
        old = node.launch(adapter, "old");
        cluster.awaitCondition(GPU, "ModeSwitchable", "True", "");
        node.launch(adapter, "new");
        kubelet.register(node.sockets("new").registration());
    }

    @Test
    void eitherInstanceMayGetAnyCallAndNothingIsMadeTwice() throws Exception {
        try (FakeKubelet toOld = new FakeKubelet(node.kubeletDirectory);
                var pods = Executors.newCachedThreadPool()) {
            toOld.register(node.sockets("old").registration());
            List<Callable<Claim>> lives = new ArrayList<>();
            for (int start = 0; start < 7; start++) {
                Claim claim = cluster.allocate("at" + start, mig("1g10gb-at" + start));
                lives.add(() -> {
                    for (FakeKubelet unpreparer : List.of(toOld, kubelet, toOld)) {
                        Future<?> repeat = pods.submit(() -> toOld.prepare(claim));
                        kubelet.prepare(claim);
                        repeat.get();
                        assertThat(node.spec(claim)).exists();
                        unpreparer.unprepare(claim);
                    }
                    return claim;
                });
            }
            for (Future<Claim> life : pods.invokeAll(lives)) {
                life.get();
            }
        }
        assertThat(adapter.calls)
                .filteredOn(call -> call.startsWith("createPartition"))
                .hasSize(7 * 3);
        assertThat(adapter.partitions).isEmpty();
        assertThat(adapter.partitioned).isEmpty();
        assertThat(node.records).isEmptyDirectory();
        assertThat(node.cdi).isEmptyDirectory();
    }

    @ParameterizedTest
    @ValueSource(strings = {"v1", "v1alpha1"})
    void eitherInstanceTellsTheHealthInEitherVersionOnceItIsActive(String version) {
        kubelet.prepare(cluster.allocate("forwarded", WHOLE));
        Map<String, HealthStatus> healthy = Map.of(WHOLE, HealthStatus.HEALTHY);

        try (FakeKubelet toOld = new FakeKubelet(node.kubeletDirectory)) {
            toOld.register(node.sockets("old").registration());
            toOld.awaitHealth(version, healthy::equals);
        }
        old.close();
        kubelet.awaitHealth(version, healthy::equals);
    }

    @Test
    void onlyTheOldInstanceReportsUntilItEndsAndTakesOnlyItsOwnSocketsAlong() {
        adapter.failures.put("setPartitioned", Reason.BUSY);
        assertThat(kubelet.tryPrepare(cluster.allocate("refused", mig("1g10gb-at0"))))
                .contains("BUSY");
        adapter.calls.clear();
        eventually(() -> assertThat(adapter.calls).hasSizeGreaterThan(20));
        cluster.requests.clear();
        eventually(() -> assertThat(adapter.calls).hasSizeGreaterThan(100));
        assertThat(cluster.requests).noneMatch(request -> request.startsWith("PUT"));

        old.close();
        cluster.awaitCondition(GPU, "ModeSwitchable", "False", "BUSY");
        assertThat(node.sockets("old").registration()).doesNotExist();
        kubelet.prepare(cluster.allocate("after", WHOLE));
    }
}
