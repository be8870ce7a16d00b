package io.kerf.controller.webhook;

import static io.kerf.controller.Fixtures.NO_GATES;
import static io.kerf.controller.Fixtures.gpuClass;
import static io.kerf.controller.Fixtures.yaml;
import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.client.KubernetesClient;
import io.kerf.controller.MockServers;
import io.kerf.controller.admission.AdmissionResponse;
import io.kerf.controller.admission.pod.Tolerations;
import io.kerf.controller.cache.GpuCache;
import io.kerf.controller.cache.Live;
import io.kerf.controller.gpuclass.CatalogCache;
import io.kerf.controller.gpuclass.VendorSettings;
import io.kerf.controller.webhook.server.AdmissionRequest;
import io.kerf.mockapi.MockApiServer;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.node.MissingNode;

class PodWebhookTest {
    @AutoClose
    private final MockApiServer server = MockServers.start();

    private final KubernetesClient client = server.client();
    private final GpuCache gpus = new GpuCache(client);

    /** No watch is started, so each is as far behind as it can be. */
    private final PodWebhook webhook = new PodWebhook(
            new CatalogCache(client, gpus, new Live<>(NO_GATES), VendorSettings.NONE),
            new QuotaCache(client),
            new LimitRangeCache(client),
            new VendorNodeCache(client, gpus, List.of()),
            new TemplateStore(client),
            Tolerations.NONE,
            true);

    @Test
    void aPodThatComesWithItsClassIsAdmitted() {
        client.resource(gpuClass("gpu", "{}")).create();

        assertThat(webhook.admit(podOf("job"))).isInstanceOf(AdmissionResponse.Allowed.class);
    }

    @Test
    void anOwnerThatKeepsTryingCostsOneRequestInAll() {
        int before = server.requests();

        for (int i = 0; i < 5; i++) {
            assertThat(webhook.admit(podOf("job"))).isInstanceOf(AdmissionResponse.Denied.class);
        }

        assertThat(server.requests()).isEqualTo(before + 1);
    }

    private static AdmissionRequest podOf(String owner) {
        return new AdmissionRequest("team", "alice", true, yaml("""
            metadata: {ownerReferences: [{uid: %s}]}
            spec: {containers: [{name: main, resources: {limits: {gpu.deckhouse.io/gpu: "1"}}}]}
            """.formatted(owner)), MissingNode.getInstance());
    }
}
