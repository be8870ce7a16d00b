package io.kerf.e2e;

import static io.kerf.e2e.harness.Waiting.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.e2e.harness.Cluster;
import io.kerf.e2e.harness.Hardware;
import io.kerf.e2e.harness.Kubectl;
import io.kerf.e2e.harness.Manifests;
import io.kerf.e2e.harness.Namespace;
import io.kerf.e2e.harness.OnCluster;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

/** One node with NVIDIA's and MetaX's GPUs, and the chart's default values. */
@OnCluster(value = OnCluster.CONTROL_PLANE, node = "--gpus h100:1,metax:2")
@Order(2)
class MetaxIT {
    private static final String ADAPTER = "kerf-adapter-metax";

    @BeforeEach
    void aClassForEachVendor(Cluster cluster) {
        cluster.apply(
                Manifests.gpuClass("nvidia", "{vendor: Nvidia, names: [%s-0000-18-00-0]}".formatted(cluster.nodeName()))
                        + "---\n" + Manifests.gpuClass("sgpu", "{vendor: MetaX, offers: [TimeSlicing]}"));
        cluster.awaitDeviceClass("nvidia");
        cluster.awaitDeviceClass("sgpu-ts-percent");
        // Kerf makes this one, since gpu leaves the vendor out.
        cluster.awaitDeviceClass("metax");
        awaitOffered(cluster, "metax", 2);
    }

    @Test
    void podsGetEitherVendorsGpusAndAShareIsAnSgpu(Cluster cluster, Namespace namespace, Hardware hardware) {
        assertThat(cluster.kubectl("get", "physicalgpus", cluster.gpuSelector()).out())
                .contains("H100", "MXC500");
        assertThat(cluster.get("deviceclass", "gpu")
                        .at("/spec/selectors/0/cel/expression")
                        .asString())
                .endsWith(".vendor in [\"nvidia\"]");
        namespace.run("cuda", "nvidia", 1);
        namespace.apply(pod("whole", "metax", 1));
        String whole = probed(namespace, "whole").getFirst();
        namespace.apply(pod("quarter", "sgpu-ts-percent", 25));

        assertThat(namespace.listing("cuda").gpus()).isEqualTo(hardware.gpus());
        assertThat(namespace.kubectl("exec", "cuda", "--", "ls", "/dev").lines())
                .doesNotContain("mxcd", "dri");
        assertThat(namespace.kubectl("exec", "whole", "--", "ls", "/dev").out()).doesNotContain("nvidia");
        List<String> quarter = probed(namespace, "quarter");
        JsonNode sliced = gpus(cluster).stream()
                .filter(gpu -> gpu.path("sgpuMode").asBoolean())
                .findFirst()
                .orElseThrow();
        assertThat(sliced.at("/sgpus/0/computePercent").asInt()).isEqualTo(25);
        assertThat(quarter)
                .containsExactly(
                        line(sliced), "sgpu=" + sliced.at("/sgpus/0/node").asString());
        assertThat(probed(namespace, "whole")).hasSize(1);
        assertThat(gpus(cluster)).map(MetaxIT::line).containsExactlyInAnyOrder(whole, line(sliced));

        namespace.kubectl("delete", "pod", "quarter");
        eventually(() ->
                assertThat(gpus(cluster)).noneMatch(gpu -> gpu.path("sgpuMode").asBoolean()));
    }

    @Test
    void aDeadAdapterTakesOnlyItsOwnGpusOutOfService(Cluster cluster, Namespace namespace) {
        survivesOutage(
                cluster,
                namespace,
                () -> {
                    // Without a place to run, the DaemonSet does not bring it back.
                    signal(cluster, "KILL");
                    placeAdapter(cluster, "\"nowhere\"");
                    eventually(() -> assertThat(adapterPods(cluster)).isEmpty());
                },
                () -> placeAdapter(cluster, "null"));
    }

    @Test
    void aHungAdapterTakesOnlyItsOwnGpusOutOfService(Cluster cluster, Namespace namespace) {
        survivesOutage(cluster, namespace, () -> signal(cluster, "STOP"), () -> signal(cluster, "CONT"));
    }

    @Test
    void anUnavailableGpuIsWithdrawnUntilItHeals(Cluster cluster) {
        cluster.exec("gpusim", "metax", "1", "unavailable");
        try {
            awaitOffered(cluster, "metax", 1);
            eventually(() -> assertThat(Kubectl.condition(
                                    cluster.get("physicalgpu", cluster.nodeName() + "-0000-42-00-0"), "HardwareHealthy")
                            .path("reason")
                            .asString())
                    .isEqualTo("CardUnavailable"));
        } finally {
            cluster.exec("gpusim", "metax", "1", "heal");
        }
        awaitOffered(cluster, "metax", 2);
    }

    private static void survivesOutage(Cluster cluster, Namespace namespace, Runnable begin, Runnable end) {
        namespace.apply(pod("before", "metax", 1));
        List<String> before = probed(namespace, "before");
        JsonNode agent = agentStatus(cluster);
        begin.run();
        try {
            // The GPU that the pod holds stays published.
            awaitOffered(cluster, "metax", 1);
            namespace.apply(pod("waiting", "metax", 1));
            namespace.awaitUnschedulable("waiting");
            namespace.run("during", "nvidia-1g10gb", 1);
            namespace.awaitRunning("during");
            namespace.kubectl("delete", "pod", "during");
            assertThat(namespace.kubectl("exec", "before", "--", "maca-probe").lines())
                    .isEqualTo(before);
        } finally {
            end.run();
        }
        assertThat(probed(namespace, "waiting")).hasSize(1).isNotEqualTo(before);
        assertThat(agentStatus(cluster)).isEqualTo(agent);
    }

    private static String pod(String name, String resource, int quantity) {
        return Manifests.pod(name, resource, quantity).replace("nvidia-smi -L", "maca-probe");
    }

    private static List<String> probed(Namespace namespace, String pod) {
        eventually(() -> assertThat(namespace.logs(pod, "main")).contains("card="));
        return namespace.logs(pod, "main").lines().toList();
    }

    private static List<JsonNode> gpus(Cluster cluster) {
        return cluster.exec("gpusim", "status")
                .json()
                .path("metax")
                .valueStream()
                .toList();
    }

    private static String line(JsonNode gpu) {
        return "card=" + gpu.path("node").asString();
    }

    private static void awaitOffered(Cluster cluster, String vendor, int gpus) {
        eventually(() -> assertThat(cluster.list("resourceslices").stream()
                        .flatMap(slice -> slice.at("/spec/devices").valueStream())
                        .map(device -> device.path("attributes"))
                        .filter(device -> device.at("/vendor/string").asString().equals(vendor))
                        .filter(device ->
                                device.at("/deviceType/string").asString().equals("physical")))
                .hasSize(gpus));
    }

    private static JsonNode agentStatus(Cluster cluster) {
        return cluster.podOf("kerf-node").at("/status/containerStatuses");
    }

    private static List<JsonNode> adapterPods(Cluster cluster) {
        return cluster.kerf().list("pods", "-l", "app.kubernetes.io/name=" + ADAPTER);
    }

    private static void signal(Cluster cluster, String signal) {
        String container = adapterPods(cluster)
                .getFirst()
                .at("/status/containerStatuses/0/containerID")
                .asString();
        cluster.exec("ctr", "tasks", "kill", "--signal=" + signal, container.replace("containerd://", ""));
    }

    private static void placeAdapter(Cluster cluster, String place) {
        String patch = "{\"spec\": {\"template\": {\"spec\": {\"nodeSelector\": {\"place\": %s}}}}}".formatted(place);
        cluster.kerf().kubectl("patch", "daemonset", ADAPTER, "--patch", patch);
    }
}
