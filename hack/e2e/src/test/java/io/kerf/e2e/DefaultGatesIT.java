package io.kerf.e2e;

import static io.kerf.e2e.harness.Kubectl.condition;
import static io.kerf.e2e.harness.Waiting.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.e2e.harness.Cluster;
import io.kerf.e2e.harness.Explained;
import io.kerf.e2e.harness.Hardware;
import io.kerf.e2e.harness.Manifests;
import io.kerf.e2e.harness.Namespace;
import io.kerf.e2e.harness.OnCluster;
import io.kerf.e2e.harness.PluginNode;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

/**
 * Kubernetes as it ships, with none of DRA's alpha features. These tests depend on what the whole cluster has, or on a
 * webhook that fails open when it is slow. {@link PodsUnderDefaultGatesIT} has the others.
 */
@OnCluster(OnCluster.DEFAULT_GATES_CONTROL_PLANE)
class DefaultGatesIT {
    @Test
    void theClassNamesTheMissingGate(Cluster cluster) {
        eventually(() -> {
            JsonNode features = condition(cluster.get("gpuclass", "gpu"), "FeaturesAvailable");

            assertThat(features.path("status").asString("")).isEqualTo("False");
            assertThat(features.path("message").asString()).contains("DRAPartitionableDevices");
        });
    }

    @Test
    void aPodThatWaitsForAPartitionIsToldOfTheGate(Namespace namespace) {
        namespace.run("pod", "gpu-1g10gb", 1);

        assertThat(Explained.await(namespace, "pod", "FeatureGateOff").message())
                .contains("DRAPartitionableDevices");
    }

    @Test
    void nvidiasNameNeedsNoLabelAndIsHeldToAQuotaOfTheUsualForm(Namespace namespace) {
        namespace.kubectl("create", "quota", "gpus", "--hard=requests.nvidia.com/gpu=1");
        eventually(() -> assertThat(namespace.get("resourcequota", "gpus").at("/status/used"))
                .hasSize(1));
        String first = PluginNode.pod("first", PluginNode.GPU + ": 1", "");
        namespace.apply(first);
        assertThat(namespace.listing("first").gpus()).hasSize(1);
        namespace.apply(first);

        namespace.apply(first.replace("first", "second"));
        eventually(() -> assertThat(
                        namespace.kubectl("events", "--for", "pod/second").out())
                .contains("exceeded quota"));
    }

    @Test
    void aJobThatCameBeforeItsNodeRunsWithoutAFailureAndABarePodIsTold(Cluster cluster, Namespace namespace) {
        namespace.apply(PluginNode.pod("bare", PluginNode.GPU + ": 1", "pool: late") + """
    ---
    apiVersion: batch/v1
    kind: Job
    metadata: {name: early}
    spec:
      backoffLimit: 0
      template:
        spec:
          restartPolicy: Never
          nodeSelector: {pool: late}
          containers:
            - {name: main, image: "localhost/workload:1", command: [nvidia-smi, -L], resources: {limits: {nvidia.com/gpu: 1}}}
    """);
        eventually(() -> assertThat(namespace.names("pods")).hasSize(2));
        assertThat(namespace.names("resourceclaimtemplates")).isEmpty();

        cluster.kubectl("label", "node", "node-1", "pool=late");
        try {
            namespace.waitFor("job/early", "--for=condition=Complete");

            assertThat(namespace.get("job", "early").path("status").has("failed"))
                    .isFalse();
            eventually(() -> assertThat(
                            namespace.kubectl("events", "--for", "pod/bare").out())
                    .contains("NeedsRecreation", "create it again"));
        } finally {
            cluster.kubectl("label", "node", "node-1", "pool-");
        }
    }

    @Test
    void aJobForNvidiasPluginRunsOnATaintedNodeOnceItsNamespaceHasOptedIn(
            Cluster cluster, Namespace namespace, Hardware hardware) {
        cluster.kubectl("label", "namespace", namespace.name(), "gpu.deckhouse.io/vendor-names=true");
        cluster.kubectl("taint", "node", "node-1", "nvidia.com/gpu=present:NoSchedule");
        try {
            namespace.kubectl("apply", "-f", "examples/nvidia-names.yaml", "--selector=app=card");
            namespace.apply(Manifests.podWithClaim("by-claim", "{deviceClassName: gpu}"));

            assertThat(namespace.listings(1, "--selector=app=card").getFirst().gpus())
                    .hasSize(1)
                    .isSubsetOf(hardware.gpus());
            assertThat(namespace.listing("by-claim").gpus()).hasSize(1);
            namespace.waitFor("job/card", "--for=condition=Complete");
        } finally {
            cluster.kubectl("taint", "node", "node-1", "nvidia.com/gpu-");
        }
    }
}
