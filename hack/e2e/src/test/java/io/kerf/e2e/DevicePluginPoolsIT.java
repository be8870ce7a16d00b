package io.kerf.e2e;

import static io.kerf.e2e.harness.PluginNode.GPU;
import static io.kerf.e2e.harness.PluginNode.pod;
import static io.kerf.e2e.harness.Waiting.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.e2e.harness.Cluster;
import io.kerf.e2e.harness.Hardware;
import io.kerf.e2e.harness.Namespace;
import io.kerf.e2e.harness.OnCluster;
import io.kerf.e2e.harness.PluginNode;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;

/** A node goes from MPS to MIG by its labels alone, in Device Plugin mode. Its driver's MPS serves one uid at a time. */
@OnCluster(value = OnCluster.WITHOUT_DRA, node = "--gpus a30:1 --driver 550.163.01")
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class DevicePluginPoolsIT {
    private static final String ONE = GPU + ": 1";
    private static final String PRODUCT = "nvidia.com/gpu.product: NVIDIA-A30";

    private PluginNode node;

    @BeforeEach
    void findNode(Cluster cluster) {
        node = new PluginNode(cluster, cluster.nodeName());
    }

    @Test
    @Order(1)
    void anMpsReplicaIsCapped(Namespace namespace, Hardware hardware) {
        node.label("pool=serving");
        node.awaitAllocatable(Map.of(GPU, 5));
        String probe = "[cuda-probe, --show, --expect, 'mps:20', --hold, forever]";
        namespace.apply(pod("a", probe, ONE, "") + "---\n" + pod("b", probe, ONE, ""));
        assertThat(namespace.probed("a"))
                .containsEntry("device", namespace.probed("b").get("device"));
        assertThat(hardware.mpsDaemons()).hasSize(1);
        namespace.kubectl("delete", "pods", "--all");
        hardware.awaitUntouched();
    }

    @Test
    @Order(2)
    void anotherNamespacesContainerIsHeldAndFindsNothingInShm(Namespace namespace) {
        node.label("pool=serving");
        node.awaitAllocatable(Map.of(GPU, 5));
        Namespace other = namespace.sibling();
        try {
            namespace.apply(pod("writer", ONE, ""));
            namespace.listing("writer");
            namespace.kubectl("exec", "writer", "--", "touch", "/dev/shm/batch");
            other.apply(pod("held", ONE, ""));
            eventually(
                    () -> assertThat(other.kubectl("events", "--for=pod/held").out())
                            .contains("MpsDeviceInUse")
                            .doesNotContain(namespace.name()));
            assertThat(other.get("pod", "held").at("/status/phase").asString()).isEqualTo("Pending");

            namespace.kubectl("delete", "pod", "writer");
            other.listing("held");
            assertThat(other.kubectl("exec", "held", "--", "ls", "/dev/shm").lines())
                    .doesNotContain("batch");
        } finally {
            other.delete();
        }
    }

    @Test
    @Order(3)
    void underMixedAPodGetsTwoPartitionsOfABalancedGpu(Namespace namespace) {
        node.label("pool=inference");
        node.awaitAllocatable(Map.of("nvidia.com/mig-1g.6gb", 2, "nvidia.com/mig-2g.12gb", 1));
        namespace.apply(pod("two", "nvidia.com/mig-1g.6gb: 2", PRODUCT));
        assertThat(namespace.listing("two").profiles()).containsExactly("1g.6gb", "1g.6gb");
        eventually(() -> assertThat(node.labels())
                .containsEntry("nvidia.com/mig-1g.6gb.count", "2")
                .containsEntry("nvidia.com/mig-2g.12gb.engines.copy", "2"));
    }

    @Test
    @Order(4)
    void underSingleAPartitionIsAGpuWithItsProfileInTheProduct(Namespace namespace) {
        node.label("pool-");
        eventually(() -> assertThat(node.labels()).doesNotContainKey("nvidia.com/mig.config"));
        node.label("nvidia.com/mig.config=all-1g.6gb");
        node.awaitAllocatable(Map.of(GPU, 4));
        namespace.apply(pod("one", ONE, PRODUCT + "-MIG-1g.6gb"));
        assertThat(namespace.listing("one").profiles()).containsExactly("1g.6gb");
        eventually(() -> assertThat(node.labels()).doesNotContainKey("nvidia.com/mig-1g.6gb.count"));
    }
}
