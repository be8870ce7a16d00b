package io.kerf.node.dra;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.server.mock.KubernetesMockServer;
import io.kerf.api.Names;
import io.kerf.api.device.DeviceName;
import io.kerf.api.state.Owner;
import io.kerf.node.prepare.Allocation;
import io.kerf.node.prepare.ClaimException;
import java.net.InetAddress;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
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
            return new ResourceClaimReader(client, "node-1").require(CLAIM);
        }
    }
}
