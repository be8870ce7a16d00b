package io.kerf.e2e;

import static io.kerf.e2e.harness.Waiting.consistently;
import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.e2e.harness.Cluster;
import io.kerf.e2e.harness.Namespace;
import io.kerf.e2e.harness.OnCluster;
import org.junit.jupiter.api.Test;

@OnCluster(OnCluster.CONTROL_PLANE)
class NoGpusIT {
    @Test
    void aNodeWithoutGpusIdlesQuietly(Cluster cluster) {
        Namespace kerf = cluster.kerf();

        consistently(() -> {
            assertThat(cluster.names("physicalgpus,resourceslices")).isEmpty();
            assertThat(kerf.kubectl("logs", "daemonset/kerf-node").lines())
                    .hasSizeLessThan(10)
                    .noneMatch(line -> line.contains("WARN") || line.contains("ERROR"));
            assertThat(kerf.list("pods")).isNotEmpty().allSatisfy(pod -> {
                assertThat(pod.at("/status/containerStatuses/0/ready").asBoolean())
                        .isTrue();
                assertThat(pod.at("/status/containerStatuses/0/restartCount").asInt())
                        .isZero();
            });
        });
        assertThat(cluster.get("node", "node-1").at("/metadata/labels").propertyNames())
                .noneMatch(label -> label.startsWith("gpu.deckhouse.io/"));
    }
}
