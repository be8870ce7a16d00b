package io.kerf.e2e;

import static io.kerf.e2e.harness.Manifests.podWithClaim;
import static io.kerf.e2e.harness.Waiting.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.e2e.harness.Cluster;
import io.kerf.e2e.harness.Hardware;
import io.kerf.e2e.harness.Listing;
import io.kerf.e2e.harness.Namespace;
import io.kerf.e2e.harness.OnCluster;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;

/** What a pod or a client can and cannot do. {@link TrustIT} has Kerf's own parts. */
@OnCluster(value = OnCluster.CONTROL_PLANE, node = "--gpus h100:2")
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class PrivilegesIT {
    /** First, since Kerf would still be putting back a GPU that it had cut. */
    @Test
    @Order(1)
    void adminAccessSeesAPartitionAndLeavesItAlone(Cluster cluster, Namespace namespace, Hardware hardware) {
        cluster.kubectl("label", "namespace", namespace.name(), "resource.kubernetes.io/admin-access=true");
        cluster.exec("nvidia-smi", "-i", "0", "-mig", "1");
        cluster.exec("nvidia-smi", "mig", "-i", "0", "-cgi", "7g.80gb", "-C");
        try {
            eventually(
                    () -> assertThat(cluster.list("physicalgpus").getFirst().at("/status/currentState/fixedPartitions"))
                            .hasSize(1));
            eventually(() ->
                    assertThat(devicesOfTheFirstGpu(cluster)).isNotEmpty().allMatch(name -> name.startsWith("mig-")));
            cluster.awaitDeviceClass("gpu-7g80gb");
            namespace.run("owner", "gpu-7g80gb", 1);
            Listing owned = namespace.listing("owner");
            Map<String, Long> changes = hardware.changes();

            namespace.apply(podWithClaim("monitor", "{deviceClassName: gpu-7g80gb, adminAccess: true}"));
            assertThat(namespace.listing("monitor")).isEqualTo(owned);
            namespace.kubectl("delete", "pod", "monitor");

            assertThat(hardware.changes()).isEqualTo(changes);
            assertThat(hardware.partitions()).isEqualTo(owned.partitions());
        } finally {
            namespace.kubectl("delete", "pods", "--all");
            cluster.exec("sh", "-c", "nvidia-smi mig -i 0 -dci && nvidia-smi mig -i 0 -dgi && nvidia-smi -i 0 -mig 0");
            eventually(() -> assertThat(cluster.list("physicalgpus")
                            .getFirst()
                            .at("/status/currentState/partitioned")
                            .asBoolean())
                    .isFalse());
        }
    }

    @Test
    void aWorkloadHasNoNodeThatManagesPartitions(Cluster cluster, Namespace namespace) {
        cluster.awaitDeviceClass("gpu-1g10gb");
        namespace.run("tenant", "gpu-1g10gb", 1);
        namespace.awaitRunning("tenant");

        assertThat(namespace
                        .kubectl("exec", "tenant", "--", "ls", "/dev/nvidia-caps")
                        .lines())
                .hasSize(2)
                .doesNotContain("nvidia-cap1", "nvidia-cap2");
    }

    /** It does after 10 seconds. The limit of the metrics' server, which starts first, is 60. */
    @Test
    void theWebhookServerHangsUpOnASilentClient(Cluster cluster) {
        String address = cluster.kerf()
                .list("pods", "--selector=app.kubernetes.io/name=kerf-controller")
                .getFirst()
                .at("/status/podIP")
                .asString();
        String client = "timeout 45 openssl s_client -ign_eof -connect %s:9443; echo exit=$?.".formatted(address);

        assertThat(cluster.exec("sh", "-c", client).out())
                .contains("BEGIN CERTIFICATE", "exit=")
                .doesNotContain("exit=124.");
    }

    private static List<String> devicesOfTheFirstGpu(Cluster cluster) {
        return cluster.list("resourceslices").stream()
                .flatMap(slice -> slice.at("/spec/devices").valueStream())
                .map(device -> device.path("name").asString())
                .filter(name -> name.contains("0000-18-00-0"))
                .toList();
    }
}
