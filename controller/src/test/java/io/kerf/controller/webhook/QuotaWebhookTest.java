package io.kerf.controller.webhook;

import static io.kerf.controller.Fixtures.ALL_GATES;
import static io.kerf.controller.Fixtures.gpuClass;
import static io.kerf.controller.Fixtures.yaml;
import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.client.KubernetesClient;
import io.kerf.controller.MockServers;
import io.kerf.controller.admission.AdmissionResponse;
import io.kerf.controller.cache.GpuCache;
import io.kerf.controller.cache.Live;
import io.kerf.controller.gpuclass.CatalogCache;
import io.kerf.controller.gpuclass.VendorSettings;
import io.kerf.controller.webhook.server.AdmissionRequest;
import io.kerf.mockapi.MockApiServer;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.node.MissingNode;

/** The namespace has a quota for its pods of high priority, and an idle pod of low priority. */
class QuotaWebhookTest {
    private static final String CLAIM = """
        apiVersion: resource.k8s.io/v1
        kind: ResourceClaim
        metadata: {name: gpus, namespace: team, ownerReferences: [{kind: Pod, name: low}]}
        spec: {devices: {requests: [{name: gpu, exactly: {deviceClassName: gpu, count: 8}}]}}
        """;

    @AutoClose
    private final MockApiServer server = MockServers.start();

    private final KubernetesClient client = server.client();
    private QuotaWebhook webhook;

    @BeforeEach
    void start() {
        client.resource(gpuClass("gpu", "{}")).create();
        client.resource("""
            apiVersion: v1
            kind: ResourceQuota
            metadata: {name: urgent, namespace: team}
            spec:
              hard: {requests.gpu.deckhouse.io/gpu: 1}
              scopeSelector: {matchExpressions: [{scopeName: PriorityClass, operator: In, values: [high]}]}
            """).create();
        client.resource(
                        "apiVersion: v1\nkind: Pod\nmetadata: {name: low, namespace: team}\nspec: {priorityClassName: low}")
                .create();
        var gpus = new GpuCache(client);
        var catalogs = new CatalogCache(client, gpus, new Live<>(ALL_GATES), VendorSettings.NONE);
        catalogs.start();
        var quotas = new QuotaCache(client);
        quotas.start();
        webhook = new QuotaWebhook(client, "kerf", catalogs, quotas, new VendorNodeCache(client, gpus, List.of()));
    }

    @ParameterizedTest
    @CsvSource({
        "system:serviceaccount:kube-system:resource-claim-controller, true",
        "system:serviceaccount:kerf:kerf-controller, true",
        "system:serviceaccount:team:kerf-controller, false",
        "alice, false"
    })
    void onlyThoseWhoMakeClaimsForPodsAreBelievedAboutTheOwner(String user, boolean admitted) {
        assertThat(webhook.checkClaim(request(user, CLAIM)) instanceof AdmissionResponse.Allowed)
                .isEqualTo(admitted);
    }

    @ParameterizedTest
    @CsvSource({"low, true", "high, false"})
    void aPodIsHeldToItsQuotaForAClaimThatWasMadeForAnother(String priority, boolean admitted) {
        client.resource(CLAIM).create();
        String pod = "spec: {priorityClassName: %s, resourceClaims: [{name: gpus, resourceClaimName: gpus}]}"
                .formatted(priority);

        assertThat(webhook.checkNamedClaims(request("alice", pod)) instanceof AdmissionResponse.Allowed)
                .isEqualTo(admitted);
    }

    private static AdmissionRequest request(String user, String object) {
        return new AdmissionRequest("team", user, false, yaml(object), MissingNode.getInstance());
    }
}
