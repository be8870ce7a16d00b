package io.kerf.e2e;

import static io.kerf.e2e.harness.Waiting.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import io.kerf.e2e.harness.Cluster;
import io.kerf.e2e.harness.Faults;
import io.kerf.e2e.harness.Hardware;
import io.kerf.e2e.harness.Namespace;
import io.kerf.e2e.harness.OnCluster;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;

/** Running pods keep their devices through their node's bad day, and new ones start after it. */
@OnCluster(value = OnCluster.CONTROL_PLANE, node = "--gpus h100:8")
@Order(1)
class NodeFaultsIT {
    /** As Argo CD deletes. The claim is then deleted while its pod still runs. */
    @Test
    void aPodThatIsDeletedInTheForegroundGivesItsGpuBack(Namespace namespace) {
        namespace.run("card", "gpu", 1);
        namespace.awaitRunning("card");

        namespace.kubectl("delete", "pod", "card", "--cascade=foreground", "--wait=false");

        eventually(() -> assertThat(namespace.names("pods,resourceclaims")).isEmpty());
    }

    @TestFactory
    List<DynamicTest> podsKeepTheirDevices(Cluster cluster, Namespace namespace, Hardware hardware) {
        var pods = new RunningPods(cluster, namespace, hardware);
        var faults = new Faults(cluster);
        Map<String, Runnable> all = faults.ofTheNode();
        all.put("the state disk is full", () -> {
            // A claim that is released later would make room.
            eventually(() -> assertThat(namespace.names("pods")).noneMatch(pod -> pod.startsWith("newcomer")));
            faults.whileTheStateDiskIsFull(() -> {
                namespace.run("no-room", "every-1g10gb", 1);
                eventually(() -> assertThat(
                                namespace.kubectl("events", "--for=pod/no-room").out())
                        .contains("No space left"));
            });
            namespace.awaitRunning("no-room");
        });
        return pods.through(all, dynamicTest("the node reboots", () -> {
            cluster.reboot();
            pods.awaitDevicesAfterAReboot();
        }));
    }
}
