package io.kerf.e2e;

import static io.kerf.e2e.harness.Kubectl.condition;
import static io.kerf.e2e.harness.Waiting.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.e2e.harness.Cluster;
import io.kerf.e2e.harness.Hardware;
import io.kerf.e2e.harness.Listing;
import io.kerf.e2e.harness.Manifests;
import io.kerf.e2e.harness.Namespace;
import io.kerf.e2e.harness.OnCluster;
import io.kerf.e2e.harness.PluginNode;
import io.kerf.e2e.harness.Result;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Manifests written for NVIDIA's device plugin, on a cluster that serves their names natively. */
@OnCluster("--gpus h100:1,a100-40:1,a30:1,t4:1")
class VendorNamesIT {
    @Test
    void aJobAndADeploymentRunUnchanged(Cluster cluster, Namespace namespace, Hardware hardware) {
        cluster.awaitDeviceClass("nvidia.gpu-1g6gb");
        eventually(() -> assertThat(condition(cluster.get("gpuclass", "gpu"), "VendorNames")
                        .path("reason")
                        .asString())
                .isEqualTo("Native"));

        namespace.applyExample("nvidia-names");

        Listing gpu = namespace.listings(1, "--selector=app=card").getFirst();
        assertThat(gpu.gpus()).hasSize(1).isSubsetOf(hardware.gpus());
        assertThat(gpu.partitions()).isEmpty();
        List<Listing> replicas = namespace.listings(2, "--selector=app=partitions");
        assertThat(replicas).allSatisfy(each -> assertThat(each.profiles()).containsExactly("1g.6gb", "1g.6gb"));
        assertThat(replicas).flatMap(Listing::partitions).containsExactlyInAnyOrderElementsOf(hardware.partitions());
        assertThat(namespace.names("resourceclaimtemplates")).isEmpty();

        namespace.waitFor("job/card", "--for=condition=Complete");
        // The finished Job's pod stays, and its claim does not.
        eventually(() -> assertThat(namespace.names("resourceclaims"))
                .hasSize(2)
                .allMatch(name -> name.startsWith("partitions")));
        namespace.kubectl("delete", "deployment", "partitions");
        hardware.awaitNoPartitions();
    }

    @Test
    void anInitContainerBorrowsUnderAQuotaOfTheUsualFormAndALimitOfZeroGetsNothing(Namespace namespace) {
        namespace.kubectl("create", "quota", "cards", "--hard=requests.nvidia.com/gpu=4");

        assertThat(namespace.apply(crowded(3, 3)).warnings()).isEmpty();

        Listing main = namespace.listing("crowded", "main");
        assertThat(main.gpus())
                .hasSize(3)
                .doesNotContainAnyElementsOf(
                        namespace.listing("crowded", "sidecar").gpus());
        assertThat(namespace.listing("crowded", "init")).isEqualTo(main);
        assertNoDevice(namespace, "crowded", "idle");
        eventually(() -> assertThat(namespace
                        .get("resourcequota", "kerf-gpu-claims")
                        .at("/status/used")
                        .path("nvidia.gpu.deviceclass.resource.k8s.io/devices")
                        .asString(""))
                .isEqualTo("4"));
        namespace.apply(crowded(3, 3));
    }

    @Test
    void aPodThatMayBeMeantForAPoolWithoutNodesKeepsItsLimitsUnlessItsNamespaceOptsIn(
            Cluster cluster, Namespace namespace) {
        String elsewhere = crowded(3, 3).replace("spec:\n", "spec:\n  nodeSelector: {pool: scaled-to-zero}\n");

        assertThat(dryRun(namespace, elsewhere).succeeded().json().path("spec").has("resourceClaims"))
                .isFalse();
        optIn(cluster, namespace);
        eventually(() -> assertThat(dryRun(namespace, elsewhere)
                        .succeeded()
                        .json()
                        .path("spec")
                        .has("resourceClaims"))
                .isTrue());
    }

    @Test
    void aLimitRangeThatDefaultsToZeroStillHolds(Cluster cluster, Namespace namespace) {
        optIn(cluster, namespace);
        namespace.apply("""
            apiVersion: v1
            kind: LimitRange
            metadata: {name: cards}
            spec: {limits: [{type: Container, default: {nvidia.com/gpu: 0}, max: {nvidia.com/gpu: 1}}]}
            """);

        eventually(() -> assertThat(dryRun(namespace, crowded(0, 2)).refusal()).contains("maximum nvidia.com/gpu"));
        dryRun(namespace, crowded(0, 1)).succeeded();
    }

    @Test
    void aPodThatNamesItsNodeIsRefusedRatherThanStartedWithNoGpu(Namespace namespace) {
        String pinned =
                PluginNode.pod("pinned", PluginNode.GPU + ": 1", "").replace("nodeSelector: {}", "nodeName: node-1");

        eventually(() -> assertThat(dryRun(namespace, pinned).refusal()).contains("spec.nodeName", "nodeSelector"));
        dryRun(namespace, pinned.replace("gpu: 1", "gpu: 0")).succeeded();
        dryRun(namespace, pinned.replace("node-1", "a-plugins-node")).succeeded();
    }

    private static String crowded(int initGpus, int mainGpus) {
        return """
            apiVersion: v1
            kind: Pod
            metadata: {name: crowded}
            spec:
              initContainers:
                - {name: sidecar, restartPolicy: Always, %1$s, command: %2$s, resources: {limits: {nvidia.com/gpu: 1}}}
                - {name: init, %1$s, command: [nvidia-smi, -L], resources: {limits: {nvidia.com/gpu: %3$d}}}
              containers:
                - {name: idle, %1$s, command: %2$s, resources: {limits: {nvidia.com/gpu: 0}}}
                - {name: main, %1$s, command: %2$s, resources: {limits: {nvidia.com/gpu: %4$d}}}
            """.formatted("image: 'localhost/workload:1'", Manifests.LIST_AND_STAY, initGpus, mainGpus);
    }

    private static void assertNoDevice(Namespace namespace, String pod, String container) {
        namespace.waitFor("pod/" + pod, "--for=condition=Ready");
        assertThat(namespace
                        .kubectl("exec", pod, "--container", container, "--", "ls", "/dev")
                        .lines())
                .contains("null")
                .noneMatch(device -> device.startsWith("nvidia"));
    }

    private static Result dryRun(Namespace namespace, String pod) {
        return namespace.tryKubectl(pod, List.of("create", "--dry-run=server", "-o", "json", "-f", "-"));
    }

    private static void optIn(Cluster cluster, Namespace namespace) {
        cluster.kubectl("label", "namespace", namespace.name(), "gpu.deckhouse.io/vendor-names=true");
    }
}
