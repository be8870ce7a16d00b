package io.kerf.e2e;

import static io.kerf.e2e.harness.Waiting.eventually;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.e2e.harness.Chart;
import io.kerf.e2e.harness.Cluster;
import io.kerf.e2e.harness.Faults;
import io.kerf.e2e.harness.Kubectl;
import io.kerf.e2e.harness.Layouts;
import io.kerf.e2e.harness.Listing.Partition;
import io.kerf.e2e.harness.Namespace;
import io.kerf.e2e.harness.Node;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

/**
 * The last release, with its own chart and image, is upgraded to the checkout, rolled back and upgraded again. Each
 * release inherits running pods from the one before, starts pods beside them, and releases them.
 *
 * <p>On node-1, the first NVIDIA GPU has a layout, the last but one is cordoned, and the last is unhealthy.
 */
abstract class UpgradeFromLastRelease {
    static final String POSSIBLE = "io.kerf.e2e.harness.Builds#historyHasLastRelease";
    private static final String CORDONED = "gpu.deckhouse.io/cordoned";

    /**
     * A way to use a GPU.
     *
     * @param hasRoom whether a second such pod can start while the first runs
     * @param manifest of a pod with the given name
     * @param probe a command that shows the pod's device, and what it must print
     */
    record Workload(String name, boolean hasRoom, UnaryOperator<String> manifest, String probe, String shows) {
        static Workload cuda(String name, boolean hasRoom, UnaryOperator<String> manifest, String shows) {
            return new Workload(name, hasRoom, manifest, "cuda-probe --show", shows);
        }

        String pod(int generation) {
            return name + "-" + generation;
        }
    }

    private record Running(Workload workload, String uid, String device) {}

    private final Map<String, Running> running = new TreeMap<>();
    private Cluster cluster;
    private Namespace namespace;
    private List<Node> nodes;
    private List<String> gpus;

    /** The MIG devices of the first GPU, as in a mig-parted file. */
    abstract String layout();

    /** Makes the cluster offer these. A pod of the first, which needs room for three, runs from beginning to end. */
    abstract List<Workload> offer(Cluster cluster, List<String> gpus);

    /** Asserts that the scheduler is offered all but these PhysicalGPUs. */
    abstract void assertWithheld(Cluster cluster, List<String> gpus);

    /** For what the last release does not know. */
    void aroundRollback(Cluster cluster, Namespace namespace, Runnable rollBack) {
        rollBack.run();
    }

    /** For what holds under the last release, before the upgrade and after the rollback. */
    void assertReleased(Cluster cluster) {}

    /** For what an upgrade must bring about. With {@code --reuse-values} it lacks the chart's new values. */
    void assertUpgraded(Cluster cluster, boolean hasNewValues) {}

    @Test
    void podsAndGpusOutliveAnUpgradeARollbackAndASecondUpgrade(Cluster given, Namespace ours) {
        cluster = given;
        namespace = ours;
        nodes = cluster.names("nodes").stream().map(cluster::node).toList();
        gpus = cluster.names("physicalgpus", cluster.gpuSelector() + ",gpu.deckhouse.io/vendor=nvidia");
        List<Partition> ofLayout = cutCordonAndBreak();
        List<Workload> workloads = offer(cluster, gpus);
        List<String> idleFiles = filesOfPods();
        start(workloads.subList(0, 1), 0);
        start(workloads, 1);
        assertThat(filesOfPods()).hasSizeGreaterThanOrEqualTo(idleFiles.size() + running.size());
        assertStillOutOfService();
        assertReleased(cluster);

        changeRelease("0.1.0", "upgrade", "charts/kerf", "--reset-then-reuse-values", "--set=image.tag=0.1.0");
        assertUpgraded(cluster, true);
        replacePods(workloads, 2);
        aroundRollback(cluster, namespace, () -> changeRelease("released", "rollback", "1"));
        assertReleased(cluster);
        replacePods(workloads, 3);
        changeRelease("0.1.0", "upgrade", "charts/kerf", "--reuse-values", "--set=image.tag=0.1.0");
        assertUpgraded(cluster, false);
        start(workloads.stream().filter(Workload::hasRoom).toList(), 4);
        assertPodsUnharmed();

        namespace.kubectl("delete", "pods", "--all");
        eventually(() -> assertNothingLeftBut(ofLayout, idleFiles));
        eventually(() -> assertThat(images("kerf-mps")).hasSameSizeAs(nodes).containsOnly("localhost/kerf:0.1.0"));
        assertStillOutOfService();
    }

    private List<Partition> cutCordonAndBreak() {
        cluster.kerf().apply("""
            apiVersion: v1
            kind: ConfigMap
            metadata: {name: custom-mig-config}
            data:
              config.yaml: |
                version: v1
                mig-configs: {first: [{devices: [0], mig-enabled: true, mig-devices: {%s}}]}
            """.formatted(layout()));
        var layouts = new Layouts(cluster);
        layouts.request("first");
        layouts.await("first", "success");
        cluster.kubectl("label", "physicalgpu", cordoned(), CORDONED + "=true");
        cluster.exec("gpusim", "xid", Integer.toString(gpus.size() - 1), "119");
        List<Partition> cut = nodes.getFirst().hardware().partitions();
        assertThat(cut).isNotEmpty();
        return cut;
    }

    private void changeRelease(String tag, String verb, String... arguments) {
        System.out.printf("helm %s to %s, under %s%n", verb, tag, running.keySet());
        List<?> hardware = hardware();
        cluster.exec(Stream.concat(Stream.of("helm", verb, "kerf", "--namespace=kerf"), Stream.of(arguments))
                .toArray(String[]::new));
        eventually(() -> assertThat(images("kerf-node")).hasSameSizeAs(nodes).containsOnly("localhost/kerf:" + tag));
        new Chart(cluster).awaitControllers();
        assertThat(images("kerf-controller")).containsOnly("localhost/kerf:" + tag);
        cluster.exec("hack/testbed/kerf", "await-ready");
        // While discovery fails, no namespace can be deleted.
        eventually(() -> assertThat(cluster.kubectl("api-resources").out().contains("gpupods"))
                .isEqualTo(!tag.equals("released")));
        assertStillOutOfService();
        assertPodsUnharmed();
        assertThat(hardware())
                .as("the calls that changed a GPU, the MIG devices and the MPS daemons")
                .isEqualTo(hardware);
    }

    /** Where there is room the new pod comes first, and so shares a GPU with one that another release prepared. */
    private void replacePods(List<Workload> workloads, int generation) {
        start(workloads.stream().filter(Workload::hasRoom).toList(), generation);
        assertPodsUnharmed();
        List<String> inherited =
                workloads.stream().map(each -> each.pod(generation - 1)).toList();
        namespace.kubectl(
                Stream.concat(Stream.of("delete", "pods"), inherited.stream()).toArray(String[]::new));
        inherited.forEach(running::remove);
        // A device plugin learns of a pod's end only later, and its clearing up would pass for the next release's
        // doing.
        eventually(() -> assertThat(cluster.list("physicalgpus"))
                .flatMap(gpu -> gpu.at("/status/holders").findValuesAsString("claim"))
                .doesNotContainAnyElementsOf(inherited));
        start(workloads.stream().filter(each -> !each.hasRoom()).toList(), generation);
        assertPodsUnharmed();
    }

    private void start(List<Workload> workloads, int generation) {
        namespace.apply(workloads.stream()
                .map(each -> each.manifest().apply(each.pod(generation)))
                .collect(joining("---\n")));
        for (Workload workload : workloads) {
            String pod = workload.pod(generation);
            namespace.awaitRunning(pod);
            String device = probe(pod, workload);
            assertThat(device).as(pod).contains(workload.shows());
            running.put(
                    pod,
                    new Running(
                            workload,
                            namespace.get("pod", pod).at("/metadata/uid").asString(),
                            device));
        }
    }

    private void assertPodsUnharmed() {
        running.forEach((name, was) -> {
            JsonNode pod = namespace.get("pod", name);
            assertThat(pod.at("/metadata/uid").asString()).as(name).isEqualTo(was.uid());
            assertThat(pod.path("metadata").has("deletionTimestamp"))
                    .as("%s is evicted", name)
                    .isFalse();
            assertThat(pod.at("/status/containerStatuses/0/restartCount").asInt())
                    .as("restarts of %s", name)
                    .isZero();
            assertThat(probe(name, was.workload())).as("the device of %s", name).isEqualTo(was.device());
        });
    }

    private String probe(String pod, Workload workload) {
        return namespace
                .kubectl("exec", pod, "--", "sh", "-c", workload.probe())
                .out();
    }

    private void assertStillOutOfService() {
        eventually(() -> {
            assertThat(cluster.names("physicalgpus", "--selector=" + CORDONED + "=true"))
                    .containsExactly(cordoned());
            JsonNode health = Kubectl.condition(cluster.get("physicalgpu", gpus.getLast()), "HardwareHealthy");
            assertThat(health.path("status").asString()).isEqualTo("False");
            // The driver told of the XID only once, so its number comes from what was stored.
            assertThat(health.path("message").asString()).contains("XID 119");
            assertWithheld(cluster, List.of(cordoned(), gpus.getLast()));
        });
        new Layouts(cluster).await("first", "success");
    }

    private void assertNothingLeftBut(List<Partition> ofLayout, List<String> idleFiles) {
        assertThat(nodes).flatMap(node -> node.hardware().partitions()).isEqualTo(ofLayout);
        assertThat(nodes).flatMap(node -> node.hardware().mpsDaemons()).isEmpty();
        assertThat(filesOfPods()).isSubsetOf(idleFiles);
        for (Node node : nodes) {
            JsonNode all = node.exec("gpusim", "status").json().path("gpus");
            assertThat(all.findValuesAsString("kernelDriver")).containsOnly("nvidia");
            assertThat(all.findValuesAsString("computeMode")).containsOnly("Default");
            assertThat(all.valueStream().filter(gpu -> gpu.path("migCurrent").asBoolean(false)))
                    .hasSize(node == nodes.getFirst() ? 1 : 0);
        }
    }

    private List<?> hardware() {
        return nodes.stream()
                .map(Node::hardware)
                .map(each -> List.of(each.changes(), each.partitions(), each.mpsDaemons()))
                .toList();
    }

    /** CDI specs, checkpoints, and the folders of MPS daemons. */
    private List<String> filesOfPods() {
        String find = "find /var/run/cdi/ %s /run/kerf/mps -name '*.json' -o -name '*0000-*' || true"
                .formatted(Faults.RECORDS);
        return nodes.stream()
                .flatMap(node -> node.exec("sh", "-c", find).lines().stream().map(file -> node.name() + ":" + file))
                .toList();
    }

    private List<String> images(String program) {
        return cluster.kerf().list("pods", "--selector=app.kubernetes.io/name=" + program).stream()
                .map(pod -> pod.at("/spec/containers/0/image").asString())
                .toList();
    }

    private String cordoned() {
        return gpus.get(gpus.size() - 2);
    }
}
