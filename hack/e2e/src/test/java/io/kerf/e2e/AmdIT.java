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
import java.util.stream.Stream;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import tools.jackson.databind.JsonNode;

/** One node with an H100, two MI300X and a Radeon, and the chart's default values. */
@OnCluster(value = OnCluster.CONTROL_PLANE, node = "--gpus h100:1,mi300x:2,radeon:1")
@Order(2)
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class AmdIT {
    private static final String ADAPTER = "kerf-adapter-amd";
    private static final String MODE = "gpu.deckhouse.io/amd-compute-partition";
    private static final List<String> GPUS = List.of("0000-40-00-0", "0000-42-00-0");

    @Test
    @Order(1)
    void eachPodGetsItsOwnVendorsGpuAndNothingElse(Cluster cluster, Namespace namespace, Hardware hardware) {
        cluster.apply(Manifests.gpuClass("instinct", "{vendor: amd, offers: [TimeSlicing]}"));
        Stream.of("amd", "amd.gpu", "instinct-ts-percent").forEach(cluster::awaitDeviceClass);
        GPUS.forEach(gpu -> awaitHealthy(cluster, gpu));
        namespace.run("cuda", "gpu", 1);
        assertThat(namespace.listing("cuda").gpus()).isEqualTo(hardware.gpus());
        namespace.run("second-cuda", "gpu", 1);
        namespace.apply(pod("whole", "amd.com/gpu: 1"));
        String whole = nodesIn(namespace, "whole");

        namespace.awaitUnschedulable("second-cuda");
        namespace.apply(pod("half", "gpu.deckhouse.io/instinct-ts-percent: 50")
                + pod("other-half", "gpu.deckhouse.io/instinct-ts-percent: 50"));
        assertThat(nodesIn(namespace, "half")).isEqualTo(nodesIn(namespace, "other-half"));
        assertThat(devices(cluster)).containsExactlyInAnyOrder(whole, nodesIn(namespace, "half"));
        assertThat(namespace.kubectl("exec", "cuda", "--", "ls", "/dev").lines())
                .doesNotContain("kfd", "dri");
        assertThat(cluster.names("physicalgpus", cluster.gpuSelector())).hasSize(3);
        awaitLabel(cluster, "amd.com/gpu.vram", "192G");
        awaitLabel(cluster, "beta.amd.com/gpu.device-id.74a1", "2");

        String gpu = Integer.toString(devices(cluster).indexOf(whole));
        cluster.exec("gpusim", "amd", gpu, "use", pidOf(cluster, namespace.get("pod", "whole")), "0", "2048");
        try {
            String metrics = "/api/v1/namespaces/kerf/pods/%s:9400/proxy/metrics"
                    .formatted(Kubectl.nameOf(cluster.podOf("kerf-node")));
            eventually(() -> assertThat(cluster.kubectl("get", "--raw", metrics).out())
                    .containsPattern("DCGM_FI_DEV_POWER_USAGE\\{.*MI300X.*pod=\"whole\".*} 138"));
            eventually(() -> assertThat(cluster.kubectl("kerf", "top", "--node", cluster.nodeName())
                            .out())
                    .contains("MI300X")
                    .containsPattern("/whole +whole +2Gi +192Gi +80%"));
        } finally {
            cluster.exec("gpusim", "amd", gpu, "release");
        }
    }

    @Test
    @Order(2)
    void aLabelDrainsTheGpusAndCutsThemIntoPartitions(Cluster cluster, Namespace namespace) {
        cluster.awaitDeviceClass("amd");
        namespace.run("cuda", "gpu", 1);
        namespace.apply(pod("drained", "gpu.deckhouse.io/amd: 1"));
        assertThat(nodesIn(namespace, "drained")).isIn(devices(cluster));
        namespace.awaitRunning("cuda");

        setMode(cluster, "cpx");
        eventually(() -> assertThat(namespace.names("pods")).containsExactly("cuda"));
        cluster.awaitDeviceClass("amd-1g24gb");
        namespace.apply(pod("by-profile", "gpu.deckhouse.io/amd-1g24gb: 1")
                + pod("by-memory", "gpu.deckhouse.io/amd-memory: 20Gi")
                + pod("by-vendor", "amd.com/gpu: 1"));

        List<String> given = Stream.of("by-profile", "by-memory", "by-vendor")
                .map(pod -> nodesIn(namespace, pod))
                .toList();
        assertThat(given).doesNotHaveDuplicates();
        assertThat(devices(cluster)).hasSize(16).containsAll(given);
        awaitLabel(cluster, "amd.com/gpu.compute-memory-partition", "cpx_nps1");

        setMode(cluster, "spx");
        assertThat(devices(cluster)).hasSize(2);
        assertThat(namespace.kubectl("exec", "cuda", "--", "nvidia-smi", "-L").out())
                .contains("H100");
    }

    /** It leaves both GPUs unhealthy. */
    @Test
    @Order(3)
    void anUncorrectableErrorWithdrawsItsGpuAloneAndOutlivesARestart(Cluster cluster, Namespace namespace) {
        cluster.awaitDeviceClass("amd");
        cluster.exec("gpusim", "amd", "0", "ue");
        awaitUncorrectableError(cluster, GPUS.getFirst());
        eventually(() -> assertThat(offered(cluster)).singleElement().asString().endsWith(GPUS.getLast()));
        namespace.apply(pod("spared", "gpu.deckhouse.io/amd: 1"));
        assertThat(nodesIn(namespace, "spared")).isEqualTo(devices(cluster).getLast());

        // The first GPU's count starts again, and the second's error strikes while nobody watches.
        JsonNode adapter = cluster.podOf(ADAPTER);
        cluster.exec("kill", "-STOP", pidOf(cluster, adapter));
        cluster.exec("gpusim", "amd", "0", "reload");
        cluster.exec("gpusim", "amd", "1", "ue");
        cluster.kerf().kubectl("delete", "pod", Kubectl.nameOf(cluster.podOf("kerf-node")));
        cluster.exec("kill", "-KILL", pidOf(cluster, adapter));
        cluster.kerf().kubectl("delete", "pod", Kubectl.nameOf(adapter));

        awaitUncorrectableError(cluster, GPUS.getLast());
        eventually(() -> assertThat(condition(cluster, GPUS.getFirst(), "DriverReady")
                        .path("status")
                        .asString())
                .isEqualTo("True"));
        awaitUncorrectableError(cluster, GPUS.getFirst());
    }

    /** Its user is not root. It lists the GPU nodes that it has, and says so if it may not open one. */
    private static String pod(String name, String limit) {
        return """
            ---
            apiVersion: v1
            kind: Pod
            metadata: {name: %s}
            spec:
              securityContext: {runAsUser: 1234, runAsGroup: 1234}
              containers:
                - name: main
                  image: localhost/workload:1
                  command:
                    - sh
                    - -c
                    - |
                      trap exit TERM
                      for node in $(find /dev -name 'kfd*' -o -name 'nvidia*' -o -path '/dev/dri/*' | sort); do
                        [ -r $node ] && [ -w $node ] || echo denied
                        stat -c '%%n %%t:%%T' $node
                      done
                      echo listed
                      sleep inf & wait
                  resources: {limits: {%s}}
            """.formatted(name, limit);
    }

    private static String nodesIn(Namespace namespace, String pod) {
        eventually(() -> assertThat(namespace.logs(pod, "main")).contains("listed"));
        return namespace.logs(pod, "main");
    }

    /** What a pod must list for each whole GPU or partition that the simulator has. The majors are 226 and 241. */
    private static List<String> devices(Cluster cluster) {
        return cluster.exec("gpusim", "status")
                .json()
                .path("amd")
                .valueStream()
                .flatMap(gpu -> gpu.path("partitions").valueStream())
                .map(minors -> "/dev/dri/card%1$d e2:%1$x\n/dev/dri/renderD%2$d e2:%2$x\n/dev/kfd f1:0\nlisted\n"
                        .formatted(
                                minors.path("card").asInt(),
                                minors.path("render").asInt()))
                .toList();
    }

    private static List<String> offered(Cluster cluster) {
        return cluster.list("resourceslices").stream()
                .flatMap(slice -> slice.at("/spec/devices").valueStream())
                .filter(device ->
                        device.at("/attributes/vendor/string").asString("").equals("amd"))
                .filter(device ->
                        device.at("/attributes/deviceType/string").asString("").equals("physical"))
                .map(device -> device.path("name").asString())
                .toList();
    }

    private static String pidOf(Cluster cluster, JsonNode pod) {
        String container =
                pod.at("/status/containerStatuses/0/containerID").asString().replace("containerd://", "");
        return cluster.exec("ctr", "tasks", "list").lines().stream()
                .filter(line -> line.startsWith(container))
                .map(line -> line.split(" +", -1)[1])
                .findFirst()
                .orElseThrow();
    }

    private static void setMode(Cluster cluster, String mode) {
        cluster.kubectl("label", "node", cluster.nodeName(), MODE + "=" + mode, "--overwrite");
        awaitLabel(cluster, MODE + ".layout", mode);
        awaitLabel(cluster, MODE + ".state", "success");
    }

    private static void awaitLabel(Cluster cluster, String key, String value) {
        eventually(() -> assertThat(cluster.get("node", cluster.nodeName())
                        .at("/metadata/labels")
                        .path(key)
                        .asString(""))
                .as(key)
                .isEqualTo(value));
    }

    private static void awaitHealthy(Cluster cluster, String gpu) {
        eventually(() -> assertThat(condition(cluster, gpu, "HardwareHealthy")
                        .path("status")
                        .asString())
                .isEqualTo("True"));
    }

    private static void awaitUncorrectableError(Cluster cluster, String gpu) {
        eventually(() -> assertThat(condition(cluster, gpu, "HardwareHealthy")
                        .path("reason")
                        .asString())
                .isEqualTo("UncorrectableError"));
    }

    private static JsonNode condition(Cluster cluster, String gpu, String type) {
        return Kubectl.condition(cluster.get("physicalgpu", cluster.nodeName() + "-" + gpu), type);
    }
}
