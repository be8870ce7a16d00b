package io.kerf.e2e;

import static io.kerf.e2e.harness.Kubectl.condition;
import static io.kerf.e2e.harness.Waiting.consistently;
import static io.kerf.e2e.harness.Waiting.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.e2e.harness.Cluster;
import io.kerf.e2e.harness.Explained;
import io.kerf.e2e.harness.Hardware;
import io.kerf.e2e.harness.Listing;
import io.kerf.e2e.harness.Manifests;
import io.kerf.e2e.harness.Namespace;
import io.kerf.e2e.harness.OnCluster;
import io.kerf.e2e.harness.PluginNode;
import java.util.List;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

/** Kubernetes as it ships, with none of DRA's alpha features. */
@OnCluster("--gpus h100:2 --gates default")
class DefaultGatesIT {
    @Test
    void theClassNamesTheMissingGate(Cluster cluster) {
        JsonNode features = condition(cluster.get("gpuclass", "gpu"), "FeaturesAvailable");

        assertThat(features.path("status").asString()).isEqualTo("False");
        assertThat(features.path("message").asString()).contains("DRAPartitionableDevices");
    }

    @Test
    void aPodThatWaitsForAPartitionIsToldOfTheGate(Namespace namespace) {
        namespace.run("pod", "gpu-1g10gb", 1);

        assertThat(Explained.await(namespace, "pod", "FeatureGateOff").message())
                .contains("DRAPartitionableDevices");
    }

    @Test
    void aPodGetsAWholeGpuThroughATemplate(Namespace namespace, Hardware hardware) {
        namespace.applyExample("whole-card");

        assertThat(namespace.listing("whole-card").gpus()).hasSize(1).isSubsetOf(hardware.gpus());
        assertThat(namespace.names("resourceclaimtemplates")).isNotEmpty();
    }

    @Test
    void aJobGetsTwoGpus(Namespace namespace, Hardware hardware) {
        namespace.applyExample("two-cards");

        assertThat(namespace.listings(1)).containsExactly(Listing.ofWhole(hardware.gpus()));
    }

    @Test
    void nvidiasNameNeedsNoLabelAndIsHeldToAQuotaOfTheUsualForm(Namespace namespace) {
        namespace.kubectl("create", "quota", "gpus", "--hard=requests.nvidia.com/gpu=1");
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
    void aLimitRangesMaximumHoldsForAPodThatGetsAClaim(Namespace namespace) {
        namespace.apply("""
    apiVersion: v1
    kind: LimitRange
    metadata: {name: one}
    spec: {limits: [{type: Container, max: {gpu.deckhouse.io/gpu: 1}}]}
    """);

        eventually(() -> namespace.run("one", "gpu", 1));

        assertThat(namespace.listing("one").gpus()).hasSize(1);
        assertThat(namespace.tryApply(Manifests.pod("two", "gpu", 2)).refusal()).contains("at most 1");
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

    @Test
    void partitionsCutByHandAreServedAndNeverDestroyed(Cluster cluster, Namespace namespace, Hardware hardware) {
        cluster.exec("nvidia-smi", "-i", "1", "-mig", "1");
        cluster.exec("nvidia-smi", "mig", "-i", "1", "-cgi", "1g.10gb,1g.10gb", "-C");
        List<Listing.Partition> existing = hardware.partitions();
        var changes = hardware.changes();
        eventually(() -> assertThat(cluster.list("physicalgpus"))
                .anyMatch(gpu -> gpu.at("/status/currentState/fixedPartitions").size() == 2));
        cluster.awaitDeviceClass("gpu-1g10gb");

        namespace.applyExample("partition");
        assertThat(namespace.listings(2)).flatMap(Listing::partitions).containsExactlyInAnyOrderElementsOf(existing);

        namespace.kubectl("delete", "deployment", "partition", "--cascade=foreground");
        consistently(() -> assertThat(hardware.changes()).isEqualTo(changes));
        assertThat(hardware.partitions()).isEqualTo(existing);

        cluster.exec("nvidia-smi", "mig", "-i", "1", "-dci");
        cluster.exec("nvidia-smi", "mig", "-i", "1", "-dgi");
        cluster.exec("nvidia-smi", "-i", "1", "-mig", "0");
        namespace.run("both", "gpu", 2);
        assertThat(namespace.listing("both")).isEqualTo(Listing.ofWhole(hardware.gpus()));
    }
}
