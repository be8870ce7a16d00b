package io.kerf.controller.webhook;

import static io.kerf.controller.Fixtures.ALL_GATES;
import static io.kerf.controller.Fixtures.H100;
import static io.kerf.controller.Fixtures.NVIDIA;
import static io.kerf.controller.Fixtures.catalog;
import static io.kerf.controller.Fixtures.gpuClass;
import static io.kerf.controller.Fixtures.node;
import static io.kerf.controller.Fixtures.yaml;
import static io.kerf.controller.admission.Patches.changed;
import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.ConfigBuilder;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientBuilder;
import io.kerf.controller.MockServers;
import io.kerf.controller.NodeUses;
import io.kerf.controller.admission.AdmissionResponse;
import io.kerf.controller.admission.pod.PlacementTerms;
import io.kerf.controller.admission.pod.Tolerations;
import io.kerf.controller.cache.GpuCache;
import io.kerf.controller.cache.Live;
import io.kerf.controller.cache.PendingPods;
import io.kerf.controller.gpuclass.Catalog;
import io.kerf.controller.gpuclass.CatalogCache;
import io.kerf.controller.gpuclass.VendorSettings;
import io.kerf.controller.packing.PackingState;
import io.kerf.controller.webhook.server.AdmissionRequest;
import io.kerf.mockapi.MockApiServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.MissingNode;

class PlacementWebhookTest {
    private static final String OURS = "containers: [{name: main, resources: {limits: {gpu.deckhouse.io/gpu: '1'}}}]";

    @AutoClose
    private final MockApiServer server = MockServers.start();

    private final KubernetesClient client = server.client();
    private final GpuCache gpus = new GpuCache(client);
    private final CatalogCache catalogs =
            new CatalogCache(client, gpus, new Live<>(ALL_GATES), VendorSettings.of(NVIDIA));
    private final VendorNodeCache nodes = new VendorNodeCache(client, gpus, List.of(NVIDIA));
    private final Catalog catalog = catalog(ALL_GATES, node(H100, 1), NVIDIA, Map.of(), gpuClass("gpu", "{}"));
    private PlacementWebhook webhook = webhook(client, Duration.ofMinutes(1));

    PlacementWebhookTest() {
        catalogs.current().set(catalog);
    }

    @Test
    void itAdmitsWithoutAChoiceUntilItsCachesAreFull() {
        assertThat(tiers(OURS, false)).isZero();
        start();
        assertThat(tiers(OURS, false)).isEqualTo(2);
    }

    @Test
    void aDryRunTakesNoRoom() {
        start();

        assertThat(List.of(tiers(OURS, true), tiers(OURS, true), tiers(OURS, false), tiers(OURS, false)))
                .containsExactly(2, 2, 2, 1);
    }

    @Test
    void aPodThatADevicePluginMayServeIsNotDrawnAwayFromIt() {
        start();
        String vendors = OURS.replace("gpu.deckhouse.io", "nvidia.com");
        assertThat(tiers(vendors, true)).isEqualTo(2);

        client.resource("""
            apiVersion: v1
            kind: Node
            metadata: {name: theirs}
            spec: {taints: []}
            status: {capacity: {nvidia.com/gpu: 1}}
            """).create();
        nodes.start();

        assertThat(tiers(vendors, true)).isZero();
        assertThat(tiers(OURS, true)).isEqualTo(2);
    }

    @Test
    void aHandWrittenClaimIsReadUnlessItHasItsDevices() {
        start();
        String claim = """
            apiVersion: resource.k8s.io/v1
            kind: ResourceClaim
            metadata: {namespace: team, name: %s}
            spec: {devices: {requests: [{name: gpu, exactly: {deviceClassName: gpu}}]}}
            status: {%s}
            """;
        client.resource(claim.formatted("new", "")).create();
        client.resource(claim.formatted("old", "allocation: {devices: {results: []}}"))
                .create();
        String pod = "resourceClaims: [{name: gpu, resourceClaimName: %s}]";

        assertThat(tiers(pod.formatted("new"), true)).isEqualTo(2);
        assertThat(tiers(pod.formatted("old"), true)).isZero();
        assertThat(tiers(pod.formatted("missing"), true)).isZero();
    }

    @Test
    void aClaimThatCannotBeReadCostsThePodOnlyItsPreference() {
        start();
        client.close();

        assertThat(tiers("resourceClaims: [{name: gpu, resourceClaimName: any}]", true))
                .isZero();
    }

    @Test
    void aClaimThatIsSlowToReadCostsThePodOnlyItsPreference() throws IOException {
        try (var silent = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
                KubernetesClient patient = new KubernetesClientBuilder()
                        .withConfig(new ConfigBuilder(Config.empty())
                                .withMasterUrl("http://127.0.0.1:" + silent.getLocalPort())
                                .withRequestTimeout(0)
                                .build())
                        .build()) {
            webhook = webhook(patient, Duration.ofMillis(10));
            start();

            assertThat(tiers("resourceClaims: [{name: gpu, resourceClaimName: any}]", true))
                    .isZero();
        }
    }

    private PlacementWebhook webhook(KubernetesClient reader, Duration readTimeout) {
        var claimUsers = new ClaimUserWebhook(reader, catalogs, Tolerations.NONE);
        return new PlacementWebhook(catalogs, nodes, claimUsers, readTimeout, true, InstantSource.fixed(Instant.EPOCH));
    }

    private void start() {
        var state = new PackingState();
        List.of("a", "b").forEach(node -> state.put(NodeUses.use(NodeUses.gpus(node, H100, 1), catalog)));
        webhook.start(state, new PendingPods(client));
    }

    private int tiers(String spec, boolean dryRun) {
        JsonNode pod = yaml("spec: {%s}".formatted(spec));
        AdmissionResponse response = webhook.after(_ -> AdmissionResponse.allow())
                .apply(new AdmissionRequest("team", "alice", dryRun, pod, MissingNode.getInstance()));
        return PlacementTerms.addedTo(changed(pod, response)).nodeAffinity().size();
    }
}
