package io.kerf.e2e;

import static io.kerf.e2e.harness.Manifests.gpuClass;
import static io.kerf.e2e.harness.Manifests.probe;
import static io.kerf.e2e.harness.Waiting.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import io.kerf.e2e.harness.Cluster;
import io.kerf.e2e.harness.Faults;
import io.kerf.e2e.harness.Hardware;
import io.kerf.e2e.harness.Namespace;
import io.kerf.e2e.harness.OnCluster;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;

/** Running pods keep their devices through a bad day, and new ones start after it. */
@OnCluster("--gpus h100:8")
class FaultsIT {
    private static final List<String> PODS = List.of("whole", "partition", "mps", "sliced");

    private int newcomers;

    /** As Argo CD deletes. The claim is then deleted while its pod still runs. */
    @Test
    void aPodThatIsDeletedInTheForegroundGivesItsCardBack(Namespace namespace) {
        namespace.run("card", "gpu", 1);
        namespace.awaitRunning("card");

        namespace.kubectl("delete", "pod", "card", "--cascade=foreground", "--wait=false");

        eventually(() -> assertThat(namespace.names("pods,resourceclaims")).isEmpty());
    }

    @TestFactory
    List<DynamicTest> podsKeepTheirDevices(Cluster cluster, Namespace namespace, Hardware hardware) {
        cluster.apply(gpuClass("any", "{offers: [Whole, MIG, MPS, TimeSlicing]}"));
        namespace.apply(String.join(
                "---\n",
                probe("whole", "any", 1, "exclusive"),
                probe("partition", "any-3g40gb", 1, "exclusive"),
                probe("mps", "any-2g20gb-mps-percent", 40, "mps:40"),
                probe("sliced", "any-ts-percent", 40, "ts:40")));
        PODS.forEach(namespace::awaitRunning);
        List<String> devices = devices(namespace);
        List<Long> daemons = hardware.mpsDaemons();
        Runnable unharmed = () -> {
            startNewcomer(namespace);
            assertThat(devices(namespace)).isEqualTo(devices);
            assertThat(hardware.mpsDaemons()).isEqualTo(daemons);
            assertThat(PODS)
                    .allMatch(pod -> namespace
                                    .get("pod", pod)
                                    .at("/status/containerStatuses/0/restartCount")
                                    .asInt()
                            == 0);
        };

        var faults = new Faults(cluster);
        List<DynamicTest> tests = new ArrayList<>();
        faults.harmless()
                .forEach((name, fault) -> tests.add(dynamicTest(name, () -> {
                    fault.run();
                    unharmed.run();
                })));
        tests.add(dynamicTest("the state disk is full", () -> {
            faults.whileTheStateDiskIsFull(() -> {
                namespace.run("no-room", "any-1g10gb", 1);
                eventually(() -> assertThat(
                                namespace.kubectl("events", "--for=pod/no-room").out())
                        .contains("No space left"));
            });
            namespace.awaitRunning("no-room");
            unharmed.run();
        }));
        tests.add(dynamicTest("the node reboots", () -> {
            cluster.reboot();
            eventually(() -> assertThat(devices(namespace))
                    .map(FaultsIT::withoutPartitionUuid)
                    .isEqualTo(
                            devices.stream().map(FaultsIT::withoutPartitionUuid).toList()));
            startNewcomer(namespace);
        }));
        tests.add(dynamicTest("and leave nothing when they end", () -> {
            namespace.kubectl("delete", "pods", "--all");
            hardware.awaitUntouched();
        }));
        return tests;
    }

    private void startNewcomer(Namespace namespace) {
        String pod = "newcomer-" + newcomers++;
        eventually(() -> namespace.apply(probe(pod, "any-1g10gb", 1, "exclusive")));
        assertThat(namespace.probed(pod).get("device")).startsWith("MIG-");
        namespace.kubectl("delete", "pod", pod, "--wait=false");
    }

    /** What a new process finds in each of the running containers. */
    private static List<String> devices(Namespace namespace) {
        return PODS.stream()
                .map(pod -> namespace
                        .kubectl("exec", pod, "--", "cuda-probe", "--show")
                        .out())
                .toList();
    }

    // A partition that is cut again may get another UUID.
    private static String withoutPartitionUuid(String shown) {
        return shown.replaceAll("MIG-\\S+", "MIG");
    }
}
