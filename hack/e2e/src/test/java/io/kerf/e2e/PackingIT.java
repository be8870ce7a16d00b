package io.kerf.e2e;

import static io.kerf.e2e.harness.Waiting.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.e2e.harness.Cluster;
import io.kerf.e2e.harness.Listing;
import io.kerf.e2e.harness.Namespace;
import io.kerf.e2e.harness.OnCluster;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;

/** What the order of devices makes the real scheduler do, on a node whose GPUs take two slices. */
@OnCluster(value = OnCluster.CONTROL_PLANE, node = "--gpus h100:8")
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class PackingIT {
    /** Whatever order the last pods left, an idle node returns to that of the addresses. */
    @BeforeEach
    void awaitIdleOrder(Cluster cluster) {
        eventually(() -> assertThat(cluster.list("resourceslices").stream()
                        .flatMap(slice -> slice.at("/spec/devices").valueStream())
                        .map(device -> device.path("name").asString())
                        .filter(name -> name.startsWith("gpu-")))
                .hasSize(8)
                .isSorted());
    }

    /** Last, so that no write of a new node's is counted. */
    @Test
    @Order(Integer.MAX_VALUE)
    void smallPodsKeepToOneGpuAndCostNoWrite(Cluster cluster, Namespace namespace) {
        List<Long> before = generations(cluster);

        IntStream.range(0, 3).forEach(i -> namespace.run("small-" + i, "gpu-1g10gb", 1));
        List<String> gpu = namespace.listings(3).getFirst().gpus();
        namespace.run("large", "gpu-4g40gb", 1);
        assertThat(namespace.listing("large").gpus()).isEqualTo(gpu);

        release("large", 3, namespace);
        IntStream.range(3, 7).forEach(i -> namespace.run("small-" + i, "gpu-1g10gb", 1));
        assertThat(namespace.listings(7)).map(Listing::gpus).containsOnly(gpu);
        namespace.run("rest", "gpu", 7);
        assertThat(namespace.listing("rest").gpus()).hasSize(7).doesNotContainAnyElementsOf(gpu);

        assertThat(generations(cluster)).isEqualTo(before);
    }

    @Test
    void aGpuThatFallsIdleIsLeftWholeWhileAnotherHasRoom(Cluster cluster, Namespace namespace) {
        namespace.run("whole", "gpu", 1);
        namespace.awaitRunning("whole");
        namespace.run("first", "gpu-1g10gb", 1);
        List<String> cut = namespace.listing("first").gpus();
        List<Long> before = generations(cluster);

        release("whole", 1, namespace);
        eventually(() -> assertThat(generations(cluster)).isNotEqualTo(before));
        namespace.run("second", "gpu-1g10gb", 1);
        assertThat(namespace.listing("second").gpus()).isEqualTo(cut);

        namespace.kubectl("delete", "pods", "--all");
        awaitIdleOrder(cluster);
    }

    private static void release(String pod, int claimsLeft, Namespace namespace) {
        namespace.kubectl("delete", "pod", pod);
        eventually(() -> assertThat(namespace.names("resourceclaims")).hasSize(claimsLeft));
    }

    private static List<Long> generations(Cluster cluster) {
        return cluster.list("resourceslices").stream()
                .map(slice -> slice.at("/metadata/generation").asLong())
                .toList();
    }
}
