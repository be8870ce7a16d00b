package io.kerf.e2e;

import static io.kerf.e2e.harness.Waiting.consistently;
import static io.kerf.e2e.harness.Waiting.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.e2e.harness.Cluster;
import io.kerf.e2e.harness.Hardware;
import io.kerf.e2e.harness.Kubectl;
import io.kerf.e2e.harness.Manifests;
import io.kerf.e2e.harness.Namespace;
import io.kerf.e2e.harness.Node;
import io.kerf.e2e.harness.OnCluster;
import io.kerf.e2e.harness.SideBySide;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

/** GPUs leave service and come back: by a fault, for a driver upgrade, or by an administrator's word. */
@OnCluster(SideBySide.CLUSTER)
class HealthIT {
    private static final List<String> GPUS = List.of("0000-18-00-0", "0000-2a-00-0");
    private static final String MAINTENANCE = "gpu.deckhouse.io/maintenance";
    private static final String CORDONED = "gpu.deckhouse.io/cordoned";
    private static final String NEWER_DRIVER = "590.48.01";

    @AfterEach
    void bothGpusComeBack(Cluster cluster, Node node) {
        node.exec("sh", "-c", "gpusim heal 0 && gpusim heal 1");
        cluster.kubectl("label", "node", node.name(), MAINTENANCE + "-");
        cluster.kubectl("label", "physicalgpus", "--selector=gpu.deckhouse.io/node=" + node.name(), CORDONED + "-");
        // A GPU that a pod still holds is published even while it is out of service.
        for (int gpu : List.of(0, 1)) {
            eventually(() -> assertThat(List.of("DriverReady", "HardwareHealthy"))
                    .map(type ->
                            condition(cluster, node, gpu, type).path("status").asString())
                    .containsOnly("True"));
        }
        awaitOffered(cluster, node, GPUS);
    }

    @SideBySide
    @Test
    void aFatalXidWithdrawsItsGpuUntilItHeals(Cluster cluster, Node node, Namespace namespace, Hardware hardware) {
        // A kubelet 1.34 finds the claim only if its name is also the one by which the container refers to it.
        namespace.apply(Manifests.podWithClaim("gpu", "{deviceClassName: gpu}"));
        int sick = hardware.gpus().indexOf(namespace.listing("gpu").gpus().getFirst());
        int well = 1 - sick;
        eventually(() -> assertThat(healthOf(namespace, "gpu")).isEqualTo("Healthy"));

        // An earlier test on this node may have raised one.
        List<String> earlier = events(cluster, node, well);
        node.exec("gpusim", "xid", "" + well, "31");
        node.exec("gpusim", "xid", "" + sick, "119");
        eventually(() -> assertThat(healthOf(namespace, "gpu")).isEqualTo("Unhealthy"));
        eventually(
                () -> assertThat(events(cluster, node, sick)).anyMatch(event -> event.startsWith("Warning XID 119")));
        eventually(() -> {
            JsonNode condition = condition(cluster, node, sick, "HardwareHealthy");
            assertThat(condition.path("status").asString()).isEqualTo("False");
            assertThat(condition.path("message").asString()).contains("XID 119", "reset");
        });
        namespace.waitFor("pod/gpu", "--for=condition=Ready");
        consistently(() -> assertThat(events(cluster, node, well))
                .noneMatch(event -> event.contains("XID") && !earlier.contains(event)));

        // The device that the pod holds stays published; the rest of its GPU does not.
        eventually(() -> assertThat(devices(cluster, node))
                .noneMatch(device -> device.startsWith("mig-" + GPUS.get(sick)))
                .anyMatch(device -> device.startsWith("mig-" + GPUS.get(well))));

        node.exec("gpusim", "heal", "" + sick);
        eventually(() -> assertThat(healthOf(namespace, "gpu")).isEqualTo("Healthy"));
        eventually(
                () -> assertThat(events(cluster, node, sick)).anyMatch(event -> event.matches("Normal .*XID 119.*")));
    }

    @SideBySide
    @Test
    void theDriverIsReplacedUnderMaintenanceAndTheNextPodGetsTheNewOne(
            Cluster cluster, Node node, Namespace namespace) {
        String installed = node.exec("gpusim", "status").json().path("driver").asString();
        namespace.run("before", "gpu-1g10gb", 1);
        namespace.awaitRunning("before");
        assertThat(node.tryExec("", List.of("gpusim", "driver", "unload")).refusal())
                .contains("has NVML initialized");
        try {
            underMaintenance(cluster, node, () -> {
                eventually(() -> node.exec("gpusim", "driver", "unload"));
                namespace.kubectl("delete", "pod", "before", "--timeout=150s");
                awaitOffered(cluster, node, List.of());
                assertThat(cluster.names("nodes", "--selector=gpu.deckhouse.io/vendor"))
                        .contains(node.name());
                node.exec("gpusim", "driver", "install", NEWER_DRIVER);
            });

            namespace.run("after", "gpu", 1);
            assertThat(namespace.listing("after").gpus()).hasSize(1);
            assertThat(namespace
                            .kubectl("exec", "after", "--", "cat", "/proc/self/mountinfo")
                            .out())
                    .contains("libcuda.so." + NEWER_DRIVER)
                    .doesNotContain(installed);
        } finally {
            underMaintenance(
                    cluster, node, () -> eventually(() -> node.exec("gpusim", "driver", "install", installed)));
        }
    }

    @SideBySide
    @Test
    void aCordonedGpuGetsNoNewPod(Cluster cluster, Node node, Namespace namespace, Hardware hardware) {
        cluster.kubectl("label", "physicalgpu", node.name() + "-" + GPUS.getFirst(), CORDONED + "=true");
        awaitOffered(cluster, node, List.of(GPUS.getLast()));

        namespace.run("first", "gpu", 1);
        assertThat(namespace.listing("first").gpus())
                .containsExactly(hardware.gpus().getLast());
        namespace.run("second", "gpu", 1);
        namespace.awaitUnschedulable("second");
        // Or it would start when the cordon is lifted, just as its namespace is being emptied.
        namespace.kubectl("delete", "pod", "second");
    }

    @SideBySide
    @Test
    void aGpuThatTheDriverTakesLateRunsAPodWithoutARestart(
            Cluster cluster, Node node, Namespace namespace, Hardware hardware) {
        List<String> pci = List.of("0000:18:00.0", "0000:2a:00.0");
        enterMaintenance(cluster, node);
        pci.forEach(gpu -> tellTheDriver(node, "unbind", gpu));
        cluster.kubectl("label", "node", node.name(), MAINTENANCE + "-");
        awaitDriverReason(cluster, node, "DriverUnavailable");
        awaitOffered(cluster, node, List.of());

        tellTheDriver(node, "bind", pci.getFirst());
        namespace.apply(Manifests.probe("early", "gpu", 1, "exclusive"));
        assertThat(namespace.probed("early"))
                .containsEntry("device", hardware.gpus().getFirst());

        tellTheDriver(node, "bind", pci.getLast());
        namespace.apply(Manifests.probe("late", "gpu", 1, "exclusive"));
        assertThat(namespace.probed("late"))
                .containsEntry("device", hardware.gpus().getLast());
        assertThat(node.exec("gpusim", "status").json().path("users")).hasSize(2);

        node.exec("gpusim", "xid", "0", "120");
        eventually(() -> assertThat(condition(cluster, node, 0, "HardwareHealthy")
                        .path("message")
                        .asString())
                .contains("XID 120"));
    }

    private static void tellTheDriver(Node node, String verb, String gpu) {
        node.exec("sh", "-c", "echo %s >\"$GPUSIM_ROOT/sys/bus/pci/drivers/nvidia/%s\"".formatted(gpu, verb));
    }

    private static void enterMaintenance(Cluster cluster, Node node) {
        cluster.kubectl("label", "node", node.name(), MAINTENANCE + "=true", "--overwrite");
        awaitDriverReason(cluster, node, "Maintenance");
    }

    private static void awaitDriverReason(Cluster cluster, Node node, String reason) {
        cluster.waitFor(
                "physicalgpus",
                "--selector=gpu.deckhouse.io/node=" + node.name(),
                "--for=jsonpath={.status.conditions[?(@.type==\"DriverReady\")].reason}=" + reason);
    }

    private static void underMaintenance(Cluster cluster, Node node, Runnable work) {
        enterMaintenance(cluster, node);
        work.run();
        cluster.kubectl("label", "node", node.name(), MAINTENANCE + "-");
        awaitOffered(cluster, node, GPUS);
    }

    private static void awaitOffered(Cluster cluster, Node node, List<String> gpus) {
        eventually(() -> {
            List<String> devices = devices(cluster, node);
            assertThat(GPUS.stream().filter(gpu -> devices.contains("gpu-" + gpu)))
                    .containsExactlyElementsOf(gpus);
        });
    }

    private static List<String> devices(Cluster cluster, Node node) {
        return cluster.list("resourceslices", "--field-selector=spec.nodeName=" + node.name()).stream()
                .flatMap(slice -> slice.at("/spec/devices").valueStream())
                .map(device -> device.path("name").asString())
                .toList();
    }

    private static JsonNode condition(Cluster cluster, Node node, int gpu, String type) {
        return Kubectl.condition(cluster.get("physicalgpu", node.name() + "-" + GPUS.get(gpu)), type);
    }

    private static List<String> events(Cluster cluster, Node node, int gpu) {
        return cluster
                .list("events", "--field-selector=involvedObject.name=" + node.name() + "-" + GPUS.get(gpu))
                .stream()
                .map(event -> event.path("type").asString() + " "
                        + event.path("message").asString())
                .toList();
    }

    private static String healthOf(Namespace namespace, String pod) {
        return namespace
                .get("pod", pod)
                .at("/status/containerStatuses/0/allocatedResourcesStatus/0/resources/0/health")
                .asString("");
    }
}
