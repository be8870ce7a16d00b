package io.kerf.node.dra;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.server.mock.KubernetesMockServer;
import io.kerf.api.Names;
import io.kerf.api.device.DeviceName;
import io.kerf.api.state.Owner;
import io.kerf.node.cluster.PodWatch;
import io.kerf.node.kubelet.KubeletPods;
import io.kerf.node.prepare.Allocation;
import io.kerf.node.prepare.ClaimException;
import java.net.InetAddress;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class ResourceClaimReaderTest {
    private static final Owner CLAIM = new Owner.Claim("team", "train", "uid-1");
    private static final String DEEP = "{\"a\":" + "[".repeat(5000) + "]".repeat(5000) + "}";

    private final KubernetesMockServer server = new KubernetesMockServer(false);

    @BeforeEach
    void start() {
        server.init(InetAddress.getLoopbackAddress(), 0);
    }

    @AfterEach
    void stop() {
        server.destroy();
    }

    static List<String> awkwardConfigs() {
        return List.of(
                DEEP,
                "{\"apiVersion\": \"v1\", \"kind\": \"Pod\", \"spec\": 7}",
                "{\"n\": " + "9".repeat(9000) + "}",
                "{\"n\": 1e999999999}");
    }

    @ParameterizedTest(name = "{index}")
    @MethodSource("awkwardConfigs")
    void anotherDriversConfigIsNeverInTheWay(String config) throws ClaimException {
        assertThat(read("nic.example.com", config).held()).containsExactly(DeviceName.of("gpu-0000-18-00-0"));
    }

    @Test
    void kerfsOwnConfigIsRefusedWithTheLimit() {
        assertThatThrownBy(() -> read(Names.DRIVER, DEEP)).hasMessageContaining("limit of 8 levels");
        assertThatThrownBy(() -> read(Names.DRIVER, "{\"a\": \"" + "x".repeat(11_000) + "\"}"))
                .hasMessageContaining("the limit is 10240");
    }

    @Test
    void theClaimOfAPodThatIsBoundHereIsReadBeforeTheCall(@TempDir Path pods) {
        AtomicInteger reads = new AtomicInteger();
        server.expect()
                .withPath("/api/v1/pods?fieldSelector=spec.nodeName%3Dnode-1%2Cstatus.phase%3DPending&limit=8")
                .andReturn(200, """
                        {"kind": "PodList", "apiVersion": "v1", "metadata": {"resourceVersion": "1"}, "items": [
                          {"metadata": {"namespace": "team", "name": "job", "uid": "pod-1", "resourceVersion": "1"},
                           "spec": {"resourceClaims": [{"name": "gpu", "resourceClaimName": "train"}]}}]}
                        """)
                .always();
        server.expect()
                .withPath("/apis/resource.k8s.io/v1/namespaces/team/resourceclaims/train")
                .andReply(200, _ -> {
                    reads.incrementAndGet();
                    return """
                        {"metadata": {"namespace": "team", "name": "train", "uid": "uid-1"},
                         "status": {"reservedFor": [{"resource": "pods", "name": "job", "uid": "pod-1"}],
                           "allocation": {"devices": {"results": [
                             {"request": "gpu", "driver": "gpu.deckhouse.io", "pool": "gpus/node-1", "device": "gpu-0000-18-00-0"}]}}}}
                        """;
                })
                .once();
        try (KubernetesClient client = server.createClient();
                var watch = new PodWatch(client, "node-1", List::of);
                var reader = new ResourceClaimReader(client, "node-1", watch, new KubeletPods(pods))) {
            reader.startPrefetching();
            await().until(() -> reads.get() == 1);

            // The server gives the claim only once.
            await().ignoreExceptions()
                    .untilAsserted(
                            () -> assertThat(reader.require(CLAIM).pods()).containsExactly("pod-1"));
        }
    }

    private Allocation read(String driver, String config) throws ClaimException {
        server.expect()
                .withPath("/apis/resource.k8s.io/v1/namespaces/team/resourceclaims/train")
                .andReturn(200, """
                        {"metadata": {"uid": "uid-1"},
                         "spec": {"devices": {"config": [{"opaque": {"driver": "%1$s", "parameters": %2$s}}]}},
                         "status": {
                           "devices": [{"driver": "%1$s", "data": %2$s}],
                           "allocation": {"devices": {
                             "results": [{"request": "gpu", "driver": "gpu.deckhouse.io", "pool": "gpus/node-1", "device": "gpu-0000-18-00-0"}],
                             "config": [{"source": "FromClaim", "opaque": {"driver": "%1$s", "parameters": %2$s}}]}}}}
                        """.formatted(driver, config))
                .once();
        try (KubernetesClient client = server.createClient()) {
            return new ResourceClaimReader(
                            client,
                            "node-1",
                            new PodWatch(client, "node-1", List::of),
                            new KubeletPods(Path.of("no-pods")))
                    .require(CLAIM);
        }
    }
}
