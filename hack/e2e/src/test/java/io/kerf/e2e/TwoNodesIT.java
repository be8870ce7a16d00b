package io.kerf.e2e;

import static io.kerf.e2e.harness.Waiting.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.e2e.harness.Cluster;
import io.kerf.e2e.harness.Listing;
import io.kerf.e2e.harness.Namespace;
import io.kerf.e2e.harness.Node;
import io.kerf.e2e.harness.OnCluster;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;

@OnCluster(OnCluster.TWO_NODES)
class TwoNodesIT {
    @Test
    void podsLandOnBothNodesAndGetTheGpusOfTheirOwn(Cluster cluster, Namespace namespace) {
        List<String> pods = List.of("a", "b");
        pods.forEach(pod -> namespace.run(pod, "gpu", 2));

        assertThat(pods).map(namespace::listing).doesNotHaveDuplicates();
        assertThat(pods).map(pod -> nodeOf(namespace, pod)).containsExactlyInAnyOrder("node-1", "node-2");
        assertThat(pods)
                .allSatisfy(pod -> assertThat(namespace.listing(pod))
                        .isEqualTo(Listing.ofWhole(
                                cluster.node(nodeOf(namespace, pod)).hardware().gpus())));
    }

    @ParameterizedTest
    @CsvSource({"node-2, node-1", "node-1, node-2"})
    void aRebootOfOneNodeLeavesTheOthersPodsRunning(
            String rebooted, String spared, Cluster cluster, Namespace namespace) {
        List<String> pods = List.of("a", "b");
        pods.forEach(pod -> namespace.run(pod, "gpu-7g80gb", 2));
        pods.forEach(namespace::awaitRunning);
        Node other = cluster.node(spared);
        var changes = other.hardware().changes();

        cluster.node(rebooted).reboot();

        for (String pod : pods) {
            eventually(() -> namespace.kubectl("exec", pod, "--", "cuda-probe"));
            eventually(() -> {
                JsonNode restarts = namespace.get("pod", pod).at("/status/containerStatuses/0/restartCount");
                assertThat(restarts.asInt() > 0)
                        .isEqualTo(nodeOf(namespace, pod).equals(rebooted));
            });
        }
        assertThat(other.hardware().changes()).isEqualTo(changes);
    }

    private static String nodeOf(Namespace namespace, String pod) {
        return namespace.get("pod", pod).at("/spec/nodeName").asString();
    }
}
