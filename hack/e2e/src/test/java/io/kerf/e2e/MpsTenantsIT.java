package io.kerf.e2e;

import static io.kerf.e2e.harness.Manifests.gpuClass;
import static io.kerf.e2e.harness.Manifests.pod;
import static io.kerf.e2e.harness.Manifests.podWithClaim;
import static io.kerf.e2e.harness.Waiting.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.e2e.harness.Cluster;
import io.kerf.e2e.harness.Explained;
import io.kerf.e2e.harness.Namespace;
import io.kerf.e2e.harness.OnCluster;
import io.kerf.e2e.harness.SideBySide;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Under MPS a device serves one namespace at a time, unless its class says otherwise. Each node has two GPUs. */
@OnCluster(SideBySide.CLUSTER)
class MpsTenantsIT {
    private static final String SHARE = "tenants-mps-percent";

    private Namespace second;
    private Namespace third;

    @BeforeAll
    static void offerShares(Cluster cluster) {
        cluster.apply(gpuClass("tenants", "{offers: [Whole, MPS]}") + "---\n"
                + gpuClass("trusting", "{sharing: {strategy: MPS, percent: 20}, mps: {acrossNamespaces: true}}"));
        cluster.awaitDeviceClass(SHARE);
        cluster.awaitDeviceClass("trusting");
    }

    @BeforeEach
    void createOtherNamespaces(Namespace namespace) {
        second = namespace.sibling();
        third = namespace.sibling();
    }

    @AfterEach
    void deleteOtherNamespaces() {
        second.delete();
        third.delete();
    }

    @SideBySide
    @Test
    void anotherNamespaceGoesToAnotherDeviceOrWaitsAndFindsNothingInShm(Namespace first) {
        first.run("writer", SHARE, 20);
        second.run("elsewhere", SHARE, 20);
        assertThat(gpus(second, "elsewhere")).isNotEqualTo(gpus(first, "writer"));

        first.kubectl("exec", "writer", "--", "touch", "/dev/shm/batch");
        first.run("reader", SHARE, 20);
        third.run("waiting", SHARE, 20);
        List<String> gpu = gpus(first, "reader");
        assertThat(gpu).isEqualTo(gpus(first, "writer"));
        assertThat(shm(first, "reader")).contains("batch");
        assertThat(shm(second, "elsewhere")).doesNotContain("batch");
        eventually(() -> assertThat(Explained.events(third, "waiting").toString())
                .contains("another tenant")
                .doesNotContain(first.name(), second.name()));
        third.awaitUnschedulable("waiting");

        first.kubectl("delete", "pods", "--all", "--wait=false");
        assertThat(gpus(third, "waiting")).isEqualTo(gpu);
        assertThat(shm(third, "waiting")).doesNotContain("batch");
    }

    @SideBySide
    @Test
    void aHandWrittenClaimIsKeptApartTooAndCanBeAppliedAgain(Namespace first) {
        first.run("generated", SHARE, 20);
        List<String> taken = gpus(first, "generated");
        String manifest = podWithClaim(
                "by-hand", "{deviceClassName: %s, capacity: {requests: {sharePercent: 20}}}".formatted(SHARE));
        second.apply(manifest);

        assertThat(gpus(second, "by-hand")).isNotEqualTo(taken);
        assertThat(second.kubectl("events").lines())
                .noneMatch(line -> line.contains("FailedPrepare") && !line.contains("fetch ResourceClaim"));
        second.apply(manifest);
    }

    @SideBySide
    @Test
    void aClassThatAllowsItServesSeveralNamespacesButNoUserOfAnotherClass(Namespace first) {
        first.apply(pod("a", "trusting", 1));
        List<String> shared = gpus(first, "a");
        second.apply(pod("b", "trusting", 1));
        first.run("apart", SHARE, 20);

        assertThat(gpus(second, "b")).isEqualTo(shared);
        assertThat(gpus(first, "apart")).isNotEqualTo(shared);
    }

    private static List<String> gpus(Namespace namespace, String pod) {
        return namespace.listing(pod).gpus();
    }

    private static List<String> shm(Namespace namespace, String pod) {
        return namespace.kubectl("exec", pod, "--", "ls", "/dev/shm").lines();
    }
}
