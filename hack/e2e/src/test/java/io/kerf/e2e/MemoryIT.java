package io.kerf.e2e;

import static io.kerf.e2e.harness.Waiting.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.e2e.harness.Cluster;
import io.kerf.e2e.harness.Explained;
import io.kerf.e2e.harness.Listing;
import io.kerf.e2e.harness.Manifests;
import io.kerf.e2e.harness.OnCluster;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;

@OnCluster(value = OnCluster.CONTROL_PLANE, node = "--gpus h100:2")
@Order(4)
class MemoryIT extends AskingByMemory {
    @Test
    void eachSizeGetsTheSmallestDeviceOfEitherNode(Cluster cluster) {
        createClass(cluster);

        assertThat(run("9Gi").profiles()).containsExactly("1g.10gb");
        assertThat(run("14Gi")).isEqualTo(Listing.ofWhole(t4s));
        assertThat(run("30Gi").profiles()).containsExactly("3g.40gb");
        Listing whole = run("70Gi");
        assertThat(whole.profiles()).isEmpty();
        assertThat(whole.gpus()).hasSize(1).isSubsetOf(h100s);
        eventually(() -> assertThat(
                        cluster.get("gpuclass", "sized").at("/status/free").asString())
                .contains("sized-memory=19Gi"));
        // The T4 is taken, and 1g.20gb has the memory of 2g.20gb with fewer compute slices.
        assertThat(run("13Gi").profiles()).containsExactly("1g.20gb");

        team.apply(Manifests.pod("waits", "sized-memory", "60Gi"));
        assertThat(Explained.await(team, "waits", "GPUsInUse").message())
                .contains("gpu.deckhouse.io/sized-memory with 61440Mi");
    }
}
