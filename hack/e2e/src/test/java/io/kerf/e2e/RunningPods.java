package io.kerf.e2e;

import static io.kerf.e2e.harness.Manifests.gpuClass;
import static io.kerf.e2e.harness.Manifests.probe;
import static io.kerf.e2e.harness.Waiting.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import io.kerf.e2e.harness.Cluster;
import io.kerf.e2e.harness.Hardware;
import io.kerf.e2e.harness.Namespace;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.DynamicTest;

/** A pod of each kind, which must keep its device whatever happens around it. */
final class RunningPods {
    private static final List<String> PODS = List.of("whole", "partition", "mps", "sliced");

    private final Namespace namespace;
    private final Hardware hardware;
    private final List<String> devices;
    private final List<Long> daemons;
    private int newcomers;

    /** Starts them, in the GPUClass {@code every}. */
    RunningPods(Cluster cluster, Namespace namespace, Hardware hardware) {
        this.namespace = namespace;
        this.hardware = hardware;
        cluster.apply(gpuClass(
                "every",
                "{names: %s, offers: [Whole, MIG, MPS, TimeSlicing]}".formatted(cluster.names("physicalgpus"))));
        namespace.apply(String.join(
                "---\n",
                probe("whole", "every", 1, "exclusive"),
                probe("partition", "every-3g40gb", 1, "exclusive"),
                probe("mps", "every-2g20gb-mps-percent", 40, "mps:40"),
                probe("sliced", "every-ts-percent", 40, "ts:40")));
        PODS.forEach(namespace::awaitRunning);
        devices = devices();
        daemons = hardware.mpsDaemons();
    }

    /** A test for each fault, and a last one in which the pods end. */
    List<DynamicTest> through(Map<String, Runnable> faults, DynamicTest... more) {
        List<DynamicTest> tests = new ArrayList<>();
        faults.forEach((name, fault) -> tests.add(dynamicTest(name, () -> {
            fault.run();
            assertUnharmed();
        })));
        tests.addAll(List.of(more));
        tests.add(dynamicTest("and leave nothing when they end", () -> {
            namespace.kubectl("delete", "pods", "--all");
            hardware.awaitUntouched();
        }));
        return tests;
    }

    /** A MIG device that is cut again may get another UUID. */
    void awaitDevicesAfterAReboot() {
        eventually(() -> assertThat(withoutMigUuids(devices())).isEqualTo(withoutMigUuids(devices)));
        startNewcomer();
    }

    private void assertUnharmed() {
        startNewcomer();
        assertThat(devices()).isEqualTo(devices);
        assertThat(hardware.mpsDaemons()).isEqualTo(daemons);
        assertThat(PODS)
                .allMatch(pod -> namespace
                                .get("pod", pod)
                                .at("/status/containerStatuses/0/restartCount")
                                .asInt()
                        == 0);
    }

    private void startNewcomer() {
        String pod = "newcomer-" + newcomers++;
        eventually(() -> namespace.apply(probe(pod, "every-1g10gb", 1, "exclusive")));
        assertThat(namespace.probed(pod).get("device")).startsWith("MIG-");
        namespace.kubectl("delete", "pod", pod, "--wait=false");
    }

    /** What a new process finds in each of the running containers. */
    private List<String> devices() {
        return PODS.stream()
                .map(pod -> namespace
                        .kubectl("exec", pod, "--", "cuda-probe", "--show")
                        .out())
                .toList();
    }

    private static List<String> withoutMigUuids(List<String> shown) {
        return shown.stream().map(each -> each.replaceAll("MIG-\\S+", "MIG")).toList();
    }
}
