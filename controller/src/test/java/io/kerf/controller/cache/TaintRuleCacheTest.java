package io.kerf.controller.cache;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.fabric8.kubernetes.client.server.mock.KubernetesCrudDispatcher;
import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import io.fabric8.mockwebserver.http.MockResponse;
import io.fabric8.mockwebserver.http.RecordedRequest;
import io.kerf.api.device.DeviceName;
import io.kerf.controller.Fixtures;
import io.kerf.controller.MockServers;
import io.kerf.controller.scheduler.Features;
import io.kerf.controller.snapshot.TaintRule;
import io.kerf.mockapi.MockApiServer;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class TaintRuleCacheTest {
    private static final String GROUP = "/apis/resource.k8s.io/";
    private static final KubernetesSerialization JSON = new KubernetesSerialization();

    private volatile List<String> served = List.of();
    private volatile boolean forbidden;
    private final Live<Features> features = new Live<>(Fixtures.ALL_GATES);

    @AutoClose
    private final MockApiServer server = MockServers.start(new ApiServer());

    private final class ApiServer extends KubernetesCrudDispatcher {
        @Override
        public MockResponse dispatch(RecordedRequest request) {
            if (!request.getPath().matches(GROUP + "\\w+")) {
                return super.dispatch(request);
            }
            String version = request.getPath().substring(GROUP.length());
            String resource = served.contains(version) ? "devicetaintrules" : "resourceslices";
            return new MockResponse()
                    .setResponseCode(forbidden ? 403 : served.contains(version) || version.equals("v1") ? 200 : 404)
                    .setBody(forbidden ? "" : "{\"resources\": [{\"name\": \"%s\"}]}".formatted(resource));
        }
    }

    private static GenericKubernetesResource rule(String version, String name, String selector, String effect) {
        return JSON.convertValue(
                Fixtures.yaml("""
            ---
            apiVersion: resource.k8s.io/%s
            kind: DeviceTaintRule
            metadata: {name: %s}
            spec: {deviceSelector: %s, taint: {key: repair, effect: %s, timeAdded: "2026-01-02T03:04:05Z"}}
            """.formatted(version, name, selector, effect)), GenericKubernetesResource.class);
    }

    private void create(String version, String name) {
        server.client()
                .raw(
                        GROUP + version + "/devicetaintrules",
                        "POST",
                        JSON.asJson(rule(version, name, "{}", "NoSchedule")));
    }

    private static Optional<TaintRule> read(String selector, String effect) {
        return TaintRuleReader.read(rule("v1alpha3", "rule", selector, effect));
    }

    private static List<String> names(TaintRuleCache cache) {
        return cache.current().get().rules().stream().map(TaintRule::name).toList();
    }

    @Test
    void itFollowsTheNewestVersionThroughUpgrades() {
        List<String> versions = List.of("v1alpha3", "v1beta2", "v1");
        versions.forEach(version -> create(version, version));
        try (var cache = new TaintRuleCache(server.client(), features)) {
            cache.discover();
            assertThat(names(cache)).isEmpty();

            for (int i = 0; i < versions.size(); i++) {
                String newest = versions.get(i);
                served = versions.subList(0, i + 1);
                cache.discover();
                assertThat(names(cache)).containsExactly(newest);

                create(newest, "watched");
                await().untilAsserted(() -> assertThat(names(cache)).containsExactly(newest, "watched"));
            }

            forbidden = true;
            assertThatThrownBy(cache::discover).isInstanceOf(KubernetesClientException.class);
            assertThat(names(cache)).hasSize(2);

            forbidden = false;
            served = List.of();
            cache.discover();
            assertThat(names(cache)).isEmpty();
        }
    }

    @Test
    void rulesAreKnownAtTheStartAndGoWithTheGate() {
        served = List.of("v1");
        create("v1", "first");
        try (var cache = new TaintRuleCache(server.client(), features)) {
            cache.start();
            assertThat(names(cache)).containsExactly("first");

            features.set(Fixtures.NO_GATES);
            await().untilAsserted(() -> assertThat(names(cache)).isEmpty());
        }
    }

    @Test
    void aRuleKeepsItsSelectorAndTime() {
        assertThat(read("{driver: gpu.deckhouse.io, pool: p, device: gpu-0000-18-00-0-mps}", "NoExecute"))
                .contains(new TaintRule(
                        "rule",
                        "p",
                        DeviceName.of("gpu-0000-18-00-0-mps"),
                        new TaintRule.Taint("repair", "", true),
                        Instant.parse("2026-01-02T03:04:05Z")));
    }

    @Test
    void otherEffectsDriversAndDevicesChangeNothing() {
        assertThat(read("{}", "NoSchedule")).isPresent();
        assertThat(read("{}", "None")).isEmpty();
        assertThat(read("{}", "NoExecuteWithPodDisruptionBudget")).isEmpty();
        for (String selector : List.of("null", "{driver: nic.example.com}", "{device: nic-0}")) {
            assertThat(read(selector, "NoExecute")).as(selector).isEmpty();
        }
    }

    @Test
    void theSelectorsThatOnly134HasAreNotTakenToMatchEverything() {
        for (String selector : List.of("{deviceClassName: gpu}", "{selectors: [{cel: {expression: 'false'}}]}")) {
            assertThat(read(selector, "NoExecute")).as(selector).isEmpty();
        }
    }
}
