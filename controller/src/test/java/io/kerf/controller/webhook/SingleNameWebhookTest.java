package io.kerf.controller.webhook;

import static io.kerf.controller.Fixtures.H100;
import static io.kerf.controller.Fixtures.NO_GATES;
import static io.kerf.controller.Fixtures.catalog;
import static io.kerf.controller.Fixtures.gpuClass;
import static io.kerf.controller.Fixtures.yaml;
import static io.kerf.controller.SecondVendor.CLASS_SPEC;
import static io.kerf.controller.SecondVendor.RESOURCE;
import static io.kerf.controller.SecondVendor.SETTINGS;
import static io.kerf.controller.SecondVendor.cut;
import static io.kerf.controller.SecondVendor.whole;
import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.ResourceQuota;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.kerf.controller.Fixtures;
import io.kerf.controller.Fixtures.Card;
import io.kerf.controller.MockServers;
import io.kerf.controller.admission.AdmissionResponse;
import io.kerf.controller.admission.pod.GeneratedTemplate;
import io.kerf.controller.admission.pod.Tolerations;
import io.kerf.controller.admission.quota.NamespaceQuotas;
import io.kerf.controller.admission.quota.Quota;
import io.kerf.controller.cache.GpuCache;
import io.kerf.controller.cache.Live;
import io.kerf.controller.gpuclass.Catalog;
import io.kerf.controller.gpuclass.CatalogCache;
import io.kerf.controller.gpuclass.GpuResource;
import io.kerf.controller.scheduler.AllocatorCost.Form;
import io.kerf.controller.snapshot.Gpu;
import io.kerf.controller.webhook.policy.VendorPodPolicy;
import io.kerf.controller.webhook.server.AdmissionRequest;
import io.kerf.kube.runtime.WorkQueue;
import io.kerf.kube.v1alpha1.GPUQuota;
import io.kerf.mockapi.MockApiServer;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.List;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.MissingNode;

/** Pods that ask for amd.com/gpu, without the gate that lets the scheduler serve it. */
class SingleNameWebhookTest {
    @AutoClose
    private final MockApiServer server = MockServers.start();

    private final KubernetesClient client = server.client();
    private Catalog catalog;
    private VendorNodeCache nodes;

    @AfterEach
    void stopTheReconcilers() {
        WorkQueue.closeAll(Duration.ofSeconds(30));
    }

    @Test
    void withoutSuchAGpuUnderKerfNothingChanges() {
        node("plugin", "{amd.com/gpu: 8}");
        PodWebhook webhook = start();

        for (var review : List.<Function<AdmissionRequest, AdmissionResponse>>of(
                webhook::routeVendorPod, webhook::admitOptedIn, webhook::checkVendorLimits)) {
            assertThat(review.apply(pod("amd.com/gpu: 16"))).isEqualTo(AdmissionResponse.allow());
        }
        assertThat(changed(webhook::admit, "gpu.deckhouse.io/gpu: 1").toString())
                .doesNotContain("amd");
        assertThat(VendorPodPolicy.of(nodes.routes(catalog), false).toString()).doesNotContain("amd");
    }

    @Test
    void itBecomesAClaimBesideAnotherVendorsPlugin() {
        node("plugin", "{nvidia.com/gpu: 8}");
        PodWebhook webhook = start(whole("amd", 0), cut("amd", 1));

        JsonNode pod = changed(webhook::routeVendorPod, "amd.com/gpu: 2, nvidia.com/gpu: 1");

        assertThat(pod.at("/spec/resourceClaims").findValuesAsString("resourceClaimTemplateName"))
                .containsExactly("kerf.amd.gpu.x2");
        assertThat(pod.at("/spec/containers/0/resources/limits").propertyNames())
                .containsExactly("nvidia.com/gpu");
    }

    @Test
    void allEightGpusOfANodeAreNoLongSearch() {
        PodWebhook webhook =
                start(IntStream.range(0, 8).mapToObj(i -> whole("amd", i)).toArray(Gpu[]::new));

        String template = changed(webhook::routeVendorPod, "amd.com/gpu: 8")
                .findValue("resourceClaimTemplateName")
                .asString();

        assertThat(GeneratedTemplate.parse(template, catalog).orElseThrow().form())
                .isIn(Form.WINDOWS, Form.PAIRS);
    }

    @Test
    void theLabelTakesNoPodFromTheVendorsPlugin() {
        node("plugin", "{amd.com/gpu: 8}");
        PodWebhook webhook = start(whole("amd", 0));

        assertThat(webhook.admitOptedIn(pod("amd.com/gpu: 1"))).isEqualTo(AdmissionResponse.allow());
    }

    @Test
    void kerfsOwnNamesBringTheVendorsToleration() {
        PodWebhook webhook = start(whole("amd", 0));

        for (JsonNode pod : List.of(
                changed(webhook::admit, "gpu.deckhouse.io/amd: 1"), changed(webhook::admitOptedIn, "amd.com/gpu: 1"))) {
            assertThat(pod.at("/spec/tolerations").findValuesAsString("key")).containsExactly("gpu", RESOURCE);
        }
        assertThat(Tolerations.NONE.withTaintsOf(catalog).given()).isEmpty();
    }

    @Test
    void aQuotaOnOneNameIsNotEscapedByAnotherNorLiftedByAnotherVendorsGpuQuota() {
        start(whole("amd", 0), cut("amd", 1));
        GpuResource single = offer(RESOURCE);
        Quota ofGpu = Quota.of(read("{metadata: {name: budget}, spec: {gpuClass: gpu, memory: 1Gi}}", GPUQuota.class));
        Quota ofAmd = Quota.of(read("{metadata: {name: budget}, spec: {gpuClass: amd, memory: 1Gi}}", GPUQuota.class));

        NamespaceQuotas quotas = NamespaceQuotas.of(catalog, List.of(limiting("gpu.deckhouse.io/amd"), ofGpu));
        assertThat(quotas.escapeByLimit(single)).isPresent();
        assertThat(quotas.companion(List.of()).orElseThrow())
                .containsEntry(NamespaceQuotas.claimKey(single), BigDecimal.ZERO);
        assertThat(NamespaceQuotas.of(catalog, List.of(limiting("gpu.deckhouse.io/amd"), ofAmd))
                        .escapeByLimit(single))
                .isEmpty();

        quotas = NamespaceQuotas.of(catalog, List.of(limiting(RESOURCE)));
        assertThat(quotas.escapeByLimit(offer("gpu.deckhouse.io/amd-1g24gb"))).isPresent();
        assertThat(quotas.escapeByLimit(offer("gpu.deckhouse.io/gpu"))).isEmpty();
        assertThat(quotas.companion(List.of()).orElseThrow())
                .containsEntry(NamespaceQuotas.claimKey(single), BigDecimal.TWO);
    }

    private Quota limiting(String resource) {
        return Quota.of(read(
                "{metadata: {name: cap}, spec: {hard: {requests.%s: 2}}}".formatted(resource), ResourceQuota.class));
    }

    private GpuResource offer(String resource) {
        return ((Catalog.Lookup.Found) catalog.findResource(resource)).offer();
    }

    /** There is an H100 too. */
    private PodWebhook start(Gpu... gpus) {
        node("node-1", "{}");
        client.resource(Fixtures.object(new Card(H100, 0).build())).create();
        client.resource(gpuClass("gpu", "{}")).create();
        if (gpus.length > 0) {
            node("amd", "{}");
            client.resource(gpuClass("amd", CLASS_SPEC)).create();
            Stream.of(gpus).forEach(gpu -> client.resource(Fixtures.object(gpu)).create());
        }
        var fleet = new GpuCache(client);
        fleet.start();
        var catalogs = new CatalogCache(client, fleet, new Live<>(NO_GATES), SETTINGS);
        catalogs.start();
        catalog = catalogs.current().get();
        nodes = new VendorNodeCache(client, fleet, SETTINGS.names());
        nodes.start();
        return new PodWebhook(
                catalogs,
                new QuotaCache(client),
                new LimitRangeCache(client),
                nodes,
                new TemplateStore(client),
                Tolerations.parse("[{\"key\": \"gpu\", \"operator\": \"Exists\"}]"),
                false);
    }

    private void node(String name, String capacity) {
        Node node =
                read("{metadata: {name: %s}, spec: {}, status: {capacity: %s}}".formatted(name, capacity), Node.class);
        Node created = client.resource(node).create();
        created.setStatus(node.getStatus());
        client.resource(created).updateStatus();
    }

    private <T> T read(String text, Class<T> type) {
        return client.getKubernetesSerialization().convertValue(yaml("---\n" + text), type);
    }

    private static JsonNode changed(Function<AdmissionRequest, AdmissionResponse> review, String limits) {
        AdmissionResponse response = review.apply(pod(limits));
        assertThat(response).isInstanceOf(AdmissionResponse.Allowed.class);
        return ((AdmissionResponse.Allowed) response).appliedTo(pod(limits).object());
    }

    private static AdmissionRequest pod(String limits) {
        return new AdmissionRequest(
                "team",
                "alice",
                true,
                yaml("spec: {containers: [{name: main, resources: {limits: {%s}}}]}".formatted(limits)),
                MissingNode.getInstance());
    }
}
