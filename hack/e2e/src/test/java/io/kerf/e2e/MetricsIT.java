package io.kerf.e2e;

import static io.kerf.e2e.harness.Dashboard.named;
import static io.kerf.e2e.harness.Manifests.gpuClass;
import static io.kerf.e2e.harness.Waiting.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertAll;

import io.kerf.e2e.harness.Cluster;
import io.kerf.e2e.harness.Dashboard;
import io.kerf.e2e.harness.Hardware;
import io.kerf.e2e.harness.Kubectl;
import io.kerf.e2e.harness.Namespace;
import io.kerf.e2e.harness.OnCluster;
import io.kerf.e2e.harness.Prometheus;
import io.kerf.e2e.harness.Prometheus.Sample;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

/**
 * A real Prometheus on a busy node. GPU 0, an H100, is cut for a pod that works and one that does not. GPU 1 is held
 * whole. GPU 2, an A30, has a partition that cannot tell its activity. GPU 3 is shared by two namespaces, and falls sick.
 */
@OnCluster("--gpus h100:1,a100-40:1,a30:1,t4:1")
class MetricsIT {
    private static final double MIB = 1 << 20;
    private static final double BUSY = 0.5;
    private static final double IDLE = 0.25;
    private static final double BLIND = 0.25;
    private static final double ALLOCATED = BUSY + IDLE + 1 + BLIND + 0.3 + 0.2;
    private static final double MEMORY_USED = 30000 + 100 + 20000 + 2000 + 700 + 300;
    private static final double POWER = 410 + 300 + 90 + 50;

    private Cluster cluster;
    private Prometheus prometheus;
    private Namespace team;
    private Namespace other;
    private List<String> uuids;
    private JsonNode dashboards;

    /** What the H100's two partitions and the A30's are called in legends. */
    private final Map<String, String> slots = new HashMap<>();

    @BeforeEach
    void startPrometheus(Cluster cluster, Namespace namespace, Hardware hardware) {
        this.cluster = cluster;
        team = namespace;
        other = Namespace.create(cluster);
        uuids = hardware.gpus();
        dashboards = cluster.kerf().get("configmap", "kerf-dashboards").path("data");
        prometheus = new Prometheus(cluster);
        // A rate shows only the prepares that come after the first scrape.
        eventually(() -> assertThat(prometheus.query("kerf_operation_duration_seconds_count"))
                .isNotEmpty());
    }

    @AfterEach
    void restore() {
        cluster.exec("gpusim", "heal", "3");
        other.delete();
        prometheus.close();
    }

    @Test
    void everyDashboardShowsWhatTheGpusWereSetToUntilThePodsGo() {
        startPods();
        setReadings();

        assertThat(dashboards).hasSize(4);
        assertAll(
                () -> eventually(this::checkNode),
                () -> eventually(this::checkWorkloads),
                () -> eventually(this::checkIdle),
                () -> eventually(this::checkFleet),
                () -> eventually(this::checkSeries),
                this::checkDeletion);
    }

    private void checkSeries() {
        assertThat(prometheus.lint())
                .as("all but the label modelName, which is dcgm-exporter's")
                .allMatch(line ->
                        line.matches("DCGM_\\w+ label names should be written in 'snake_case' not 'camelCase'"));
        assertThat(prometheus.query("ALERTS{alertname=\"KerfGPUUnhealthy\", pci_bus_id=\"00000000:5D:00.0\"}"))
                .hasSize(1);
        assertThat(prometheus
                        .query("DCGM_FI_PROF_GR_ENGINE_ACTIVE{pod=\"busy\"}")
                        .getFirst()
                        .labels())
                .containsEntry("namespace", team.name())
                .containsEntry("container", "main")
                .containsEntry("GPU_I_PROFILE", "3g.40gb")
                .containsEntry("UUID", uuids.getFirst())
                .hasEntrySatisfying(
                        "dra_claim_name",
                        claim -> assertThat(team.names("resourceclaims")).contains(claim));
        assertThat(prometheus.query("{__name__=~\"DCGM.*|kerf_(gpu|workload).*\", namespace=\"kerf\"}"))
                .isEmpty();
    }

    private void checkDeletion() {
        team.kubectl("delete", "pods", "--all", "--wait=false");
        eventually(() -> assertThat(prometheus.query("{namespace=\"%s\"}".formatted(team.name())))
                .isEmpty());
        eventually(() -> assertThat(prometheus.query("DCGM_FI_DEV_FB_USED{pod=\"twenty\"}"))
                .map(Sample::value)
                .containsExactly(300.0));
    }

    private void startPods() {
        List<String> gpus = cluster.list("physicalgpus").stream()
                .map(Kubectl::nameOf)
                .sorted()
                .toList();
        cluster.apply(gpuClass("second", "{names: [%s]}".formatted(gpus.get(1))) + "---\n"
                + gpuClass(
                        "fourth",
                        "{names: [%s], offers: [MPS], mps: {acrossNamespaces: true}}".formatted(gpus.get(3))));
        cluster.awaitDeviceClass("second");
        cluster.awaitDeviceClass("fourth-mps-percent");
        team.apply(String.join(
                "---\n",
                pod("busy", "gpu-3g40gb", 1, 30000),
                pod("idle", "gpu-2g20gb", 1, 100),
                pod("whole", "second", 1, 20000),
                pod("blind", "gpu-1g6gb", 1, 2000),
                pod("thirty", "fourth-mps-percent", 30, 700)));
        other.apply(pod("twenty", "fourth-mps-percent", 20, 300));
        List.of("busy", "idle", "whole", "blind", "thirty").forEach(team::awaitRunning);
        other.awaitRunning("twenty");
        team.run("waiting", "gpu-7g80gb", 1);
    }

    private static String pod(String name, String resource, int quantity, int allocatedMiB) {
        return """
            apiVersion: v1
            kind: Pod
            metadata: {name: %s}
            spec:
              containers:
                - name: main
                  image: localhost/workload:1
                  command: [cuda-probe, --alloc, "%d", --hold, forever]
                  resources: {limits: {gpu.deckhouse.io/%s: %d}}
            """.formatted(name, allocatedMiB, resource, quantity);
    }

    private void setReadings() {
        Map<String, String> ids = new HashMap<>();
        for (JsonNode instances :
                cluster.exec("gpusim", "status").json().path("gpus").findValues("instances")) {
            for (JsonNode instance : instances) {
                String profile = instance.path("profile").asString();
                slots.put(profile, profile + " at " + instance.path("start"));
                ids.put(profile, instance.path("gi").toString());
            }
        }
        cluster.exec("sh", "-ec", """
                gpusim set 0 power=410 temperature=61 memory-temperature=71 sm-clock=1980 memory-clock=2619 pcie-tx=7 pcie-rx=9
                gpusim set 0 --gi %s graphics=90 sm=80 occupancy=40 tensor=60 dram=55
                gpusim set 0 --gi %s graphics=3 sm=2 occupancy=1 tensor=0 dram=4
                gpusim set 1 power=300 temperature=62 memory-temperature=72 sm-clock=1410 memory-clock=1215 \\
                  utilization=75 memory-utilization=35 decoder=11 pcie-replays=6 remapped-correctable=5 remapped-uncorrectable=2
                gpusim set 2 power=90 temperature=43 memory-temperature=53 sm-clock=1440 memory-clock=1200
                gpusim set 3 power=50 temperature=54 sm-clock=1590 memory-clock=5001 utilization=40 memory-utilization=15 encoder=22
                gpusim xid 1 31
                gpusim recovery 3 reset
                """.formatted(ids.get("3g.40gb"), ids.get("2g.20gb")));
    }

    private Dashboard open(String name) {
        return new Dashboard(
                dashboards.path("kerf-%s.json".formatted(name)).asString(),
                prometheus,
                Map.of(
                        "__rate_interval",
                        "5m",
                        "window",
                        "8s",
                        "__range",
                        "2s",
                        "__interval",
                        "1s",
                        "__interval_ms",
                        "1000"));
    }

    private void checkNode() {
        String busy = "GPU 0 " + slots.get("3g.40gb");
        String idle = "GPU 0 " + slots.get("2g.20gb");
        String blind = "GPU 2 " + slots.get("1g.6gb");
        String[] chipsThenMemories = {
            "GPU 0", "GPU 1", "GPU 2", "GPU 3", "GPU 0 memory", "GPU 1 memory", "GPU 2 memory", "GPU 3 memory"
        };
        try (Dashboard node = open("node")) {
            assertThat(node.choices("card")).containsExactlyInAnyOrderElementsOf(uuids);
            node.table(
                    "GPUs",
                    "{{model}}",
                    named("NVIDIA H100 80GB HBM3", "NVIDIA A100-SXM4-40GB", "NVIDIA A30", "Tesla T4")
                            .are(81559 * MIB, 40960 * MIB, 24576 * MIB, 15360 * MIB));
            node.table(
                    "Partitions",
                    "{{partition}}",
                    named(slots.get("3g.40gb"), slots.get("2g.20gb"), slots.get("1g.6gb"))
                            .are(40448 * MIB, 20096 * MIB, 5952 * MIB));
            node.table("Holders", "{{pod}} {{sharing}}", held());
            node.graph("Activity", named(busy, idle, "GPU 1", "GPU 3").are(0.9, 0.03, 0.75, 0.4));
            node.graph("Memory used", named(busy, idle, "GPU 1", blind, "GPU 3").are(30000, 100, 20000, 2000, 1000));
            node.graph("Memory activity", named(busy, idle, "GPU 1", "GPU 3").are(0.55, 0.04, 0.35, 0.15));
            node.graph(
                    "Multiprocessors",
                    named(busy + " active", busy + " occupancy", idle + " active", idle + " occupancy")
                            .are(0.8, 0.4, 0.02, 0.01));
            node.graph("Tensor cores", named(busy, idle).are(0.6, 0));
            node.graph(
                    "Video engines",
                    named("GPU 1 encoder", "GPU 1 decoder", "GPU 3 encoder", "GPU 3 decoder")
                            .are(0, 11, 22, 0));
            node.graph("Power", named("GPU 0", "GPU 1", "GPU 2", "GPU 3").are(410, 300, 90, 50));
            node.graph("Temperature", named(Arrays.copyOf(chipsThenMemories, 7)).are(61, 62, 43, 54, 71, 72, 53));
            node.graph(
                    "Clocks",
                    named(chipsThenMemories).are(1980e6, 1410e6, 1440e6, 1590e6, 2619e6, 1215e6, 1200e6, 5001e6));
            node.graph("PCIe", named("GPU 0 sent", "GPU 0 received").are(7 * MIB, 9 * MIB));
            node.graph(
                    "Error counters",
                    named("GPU 1 PCIe replays", "GPU 1 rows, correctable", "GPU 1 rows, uncorrectable")
                            .are(6, 5, 2));
            node.table("Latest XID", "{{gpu}}", named("1", "3").are(31, 154));
        }
    }

    private void checkWorkloads() {
        String ours = team.name() + "/";
        try (Dashboard workloads = open("workloads")) {
            assertThat(workloads.choices("namespace")).containsExactlyInAnyOrder(team.name(), other.name());
            workloads.graph(
                    "GPUs by namespace", named(team.name(), other.name()).are(ALLOCATED - 0.2, 0.2));
            double memory = 40448 + 20096 + 40960 + 5952 + 0.3 * 15360;
            workloads.graph(
                    "Memory held by namespace", named(team.name(), other.name()).are(memory * MIB, 0.2 * 15360 * MIB));
            double activity = (BUSY * 0.9 + IDLE * 0.03 + 0.75 + 0.3 * 0.4) / (BUSY + IDLE + 1 + 0.3);
            workloads.graph(
                    "Activity by namespace", named(team.name(), other.name()).are(activity, 0.4));
            workloads.graph(
                    "Activity by pod",
                    named(ours + "busy", ours + "idle", ours + "whole", ours + "thirty", other.name() + "/twenty")
                            .are(0.9, 0.03, 0.75, 0.4, 0.4));
            Dashboard.Names pods = named(
                    ours + "busy",
                    ours + "idle",
                    ours + "whole",
                    ours + "blind",
                    ours + "thirty",
                    other.name() + "/twenty");
            workloads.graph(
                    "Memory used by pod",
                    pods.are(30000 * MIB, 100 * MIB, 20000 * MIB, 2000 * MIB, 700 * MIB, 300 * MIB));
            workloads.graph(
                    "Memory used against request, by pod",
                    pods.are(
                            30000.0 / 40448,
                            100.0 / 20096,
                            20000.0 / 40960,
                            2000.0 / 5952,
                            700 / (0.3 * 15360),
                            300 / (0.2 * 15360)));
            workloads.graph(
                    "Compute used against request, by pod",
                    named(ours + "busy", ours + "idle", ours + "whole").are(0.9, 0.03, 0.75));
            double hours = 2.0 / 3600;
            workloads.graph(
                    "GPU-hours by namespace",
                    named(
                                    team.name() + " held",
                                    team.name() + " used",
                                    team.name() + " unmeasured",
                                    other.name() + " held",
                                    other.name() + " unmeasured")
                            .are(
                                    (ALLOCATED - 0.2) * hours,
                                    (BUSY * 0.9 + IDLE * 0.03 + 0.75) * hours,
                                    (BLIND + 0.3) * hours,
                                    0.2 * hours,
                                    0.2 * hours));
            workloads.graph("Memory used on shared devices", Map.of("node-1 GPU 3", 1000.0));
            workloads.table("Pods", "{{pod}} {{sharing}}", held());
        }
    }

    private void checkIdle() {
        try (Dashboard idle = open("idle")) {
            idle.stat("GPUs idle", IDLE);
            idle.stat("Of all allocated", IDLE / ALLOCATED);
            idle.stat("GPUs with no activity to read", BLIND);
            idle.graph("Idle by namespace", Map.of(team.name(), IDLE));
            idle.table("Idle pods", "{{pod}}", Map.of("idle", IDLE));
            idle.table("Pods that cannot be judged", "{{pod}}", Map.of("blind", BLIND));
        }
    }

    private void checkFleet() {
        try (Dashboard fleet = open("fleet")) {
            fleet.stat("GPUs", 4);
            fleet.stat("GPUs ready", 3);
            fleet.stat("GPUs allocated", ALLOCATED);
            fleet.stat("Memory used", MEMORY_USED);
            fleet.stat("Power", POWER);
            fleet.table(
                    "Models",
                    "{{model}}",
                    named("NVIDIA H100 80GB HBM3", "NVIDIA A100-SXM4-40GB", "NVIDIA A30", "Tesla T4")
                            .are(1, 1, 1, 1));
            fleet.table(
                    "GPUs not ready", "{{pci_bus_id}} {{condition}}", Map.of("00000000:5D:00.0 HardwareHealthy", 1.0));
            fleet.graph("Allocated by node", Map.of("node-1", ALLOCATED / 4));
            fleet.graph("Activity by node", Map.of("node-1", ((0.9 + 0.03) / 2 + 0.75 + 0.4) / 3));
            fleet.graph("Power by node", Map.of("node-1", POWER));
            fleet.check(
                    "Time on a claim, 95th percentile",
                    shown -> assertThat(shown.get("prepare")).isBetween(0.001, 45.0));
            fleet.check("Failures on nodes", shown -> assertThat(shown).containsOnlyKeys("prepare", "unprepare"));
            checkController(fleet);
        }
    }

    /** Left are two slices of the H100 and three of the A30, of which one lies beside its partition. */
    private static void checkController(Dashboard fleet) {
        fleet.stat("Pods waiting", 1);
        fleet.graph("Waiting pods by reason", Map.of("GPUsInUse", 1.0));
        fleet.check(
                "Free by resource",
                shown -> assertThat(shown)
                        .containsAllEntriesOf(named(
                                        "gpu.deckhouse.io/gpu",
                                        "gpu.deckhouse.io/gpu-1g20gb",
                                        "gpu.deckhouse.io/gpu-1g6gb",
                                        "gpu.deckhouse.io/gpu-2g12gb")
                                .are(0, 1, 3, 1)));
        fleet.graph("Free memory", named("free", "of which fragmented").are((20096 + 11968 + 5952) * MIB, 5952 * MIB));
        fleet.check("Controller queues", shown -> assertThat(shown).containsEntry("slices", 0.0));
        fleet.check(
                "Certificate ends in",
                shown -> assertThat(
                                Duration.ofSeconds(shown.get("").longValue()).toDays())
                        .isEqualTo(364));
    }

    private static Map<String, Double> held() {
        return named("busy", "idle", "whole", "blind", "thirty MPS", "twenty MPS")
                .are(BUSY, IDLE, 1, BLIND, 0.3, 0.2);
    }
}
