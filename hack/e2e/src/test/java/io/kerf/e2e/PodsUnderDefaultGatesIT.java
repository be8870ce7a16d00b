package io.kerf.e2e;

import static io.kerf.e2e.harness.Waiting.consistently;
import static io.kerf.e2e.harness.Waiting.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.e2e.harness.Cluster;
import io.kerf.e2e.harness.Hardware;
import io.kerf.e2e.harness.Listing;
import io.kerf.e2e.harness.Manifests;
import io.kerf.e2e.harness.Namespace;
import io.kerf.e2e.harness.OnCluster;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Pods on one node of Kubernetes as it ships. */
@OnCluster(value = OnCluster.DEFAULT_GATES_CONTROL_PLANE, node = "--gpus h100:2")
class PodsUnderDefaultGatesIT {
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
