package io.kerf.controller.webhook;

import static io.kerf.controller.Fixtures.ALL_GATES;
import static io.kerf.controller.Fixtures.H100;
import static io.kerf.controller.Fixtures.catalog;
import static io.kerf.controller.Fixtures.gpuClass;
import static io.kerf.controller.Fixtures.node;
import static io.kerf.controller.Fixtures.yaml;
import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.kerf.controller.MockServers;
import io.kerf.controller.admission.AdmissionResponse;
import io.kerf.controller.admission.AdmissionResponse.PatchOperation;
import io.kerf.controller.gpuclass.Catalog;
import io.kerf.controller.snapshot.Gpu;
import io.kerf.controller.webhook.server.AdmissionRequest;
import io.kerf.mockapi.MockApiServer;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.node.JsonNodeFactory;
import tools.jackson.databind.node.NullNode;

class FirstShareWebhookTest {
    private static final List<Gpu> GPUS = node(H100, 2);
    private static final Catalog CATALOG = catalog(ALL_GATES, GPUS, gpuClass("gpu", "{offers: [Whole, MPS]}"));
    private static final String ONE_CLAIM = "resourceClaims: [{name: gpu}], containers: [{name: main}]";
    private static final String RESULT = "{driver: gpu.deckhouse.io, request: gpu, pool: gpus/node-1, ";
    private static final String CONDITION = ", bindingConditions: [gpu.deckhouse.io/ShareGranted]}";
    private static final String FIRST_SHARE = RESULT + "device: gpu-0000-01-00-0-mps" + CONDITION;

    @AutoClose
    private final MockApiServer server = MockServers.start();

    private final FirstShareWebhook webhook = new FirstShareWebhook(
            server.client(), pool -> pool.equals("gpus/node-1") ? GPUS : List.of(), () -> CATALOG);

    private final List<String> asked = new ArrayList<>();

    @Test
    void anOpenedShareLosesKerfsConditionsAndNoOtherDriversDo() {
        lead(true);
        String results = "{driver: nic.example.com, device: nic, bindingConditions: [Attached]}, " + FIRST_SHARE;

        assertThat(admit(review(pod(ONE_CLAIM), results, false)))
                .isEqualTo(AdmissionResponse.change(List.of(
                        new PatchOperation(
                                "/status/allocation/devices/results/1/bindingConditions",
                                JsonNodeFactory.instance.arrayNode()),
                        new PatchOperation(
                                "/status/allocation/devices/results/1/bindingFailureConditions",
                                JsonNodeFactory.instance.arrayNode()))));
        assertThat(asked).containsExactly("node-1 claim-uid");
    }

    @Test
    void oneThatIsNotOpenedIsStoredAsItCame() {
        lead(false);

        assertThat(admit(review(pod(ONE_CLAIM), FIRST_SHARE, false))).isEqualTo(AdmissionResponse.allow());
        assertThat(asked).hasSize(1);
    }

    @Test
    void aFollowerGoesByTheLeadersAnswer() {
        AdmissionRequest review = review(pod(ONE_CLAIM), FIRST_SHARE, false);

        assertThat(webhook.admit(review, _ -> true)).isNotEqualTo(AdmissionResponse.allow());
        assertThat(webhook.admit(review, _ -> false)).isEqualTo(AdmissionResponse.allow());
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                FIRST_SHARE + ", " + RESULT + "device: gpu-0000-02-00-0}",
                FIRST_SHARE + ", " + RESULT + "device: gpu-0000-02-00-0-mps}",
                RESULT + "device: gpu-0000-02-00-0" + CONDITION,
                RESULT + "device: gpu-0000-02-00-0-ts" + CONDITION,
                RESULT + "device: gpu-0000-09-00-0-mps" + CONDITION,
                "{driver: gpu.deckhouse.io, request: gpu, pool: gpus/other, device: gpu-0000-01-00-0-mps" + CONDITION,
                ""
            })
    void onlyFirstSharesOfDevicesOnOfferWait(String results) {
        assertDoesNotWait(review(pod(ONE_CLAIM), results, false));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "resourceClaims: [{name: a}, {name: b}], containers: [{name: main}]",
                "resourceClaims: [{name: a}], containers: [{name: main, resources: {limits: {gpu.deckhouse.io/gpu: 1}}}]"
            })
    void noAllocationWaitsThatWouldHideAnotherOfItsPod(String spec) {
        assertDoesNotWait(review(pod(spec), FIRST_SHARE, false));
    }

    @Test
    void norOneForAPodThatIsGoneNorADryRun() {
        String uid = pod(ONE_CLAIM);

        assertDoesNotWait(review("an-earlier-pod", FIRST_SHARE, false));
        assertDoesNotWait(review(uid, FIRST_SHARE, true));
    }

    private void assertDoesNotWait(AdmissionRequest review) {
        assertThat(webhook.admit(review, _ -> true)).isEqualTo(AdmissionResponse.allow());
        lead(true);
        assertThat(admit(review)).isEqualTo(AdmissionResponse.allow());
        assertThat(asked).isEmpty();
    }

    private void lead(boolean opens) {
        webhook.lead((node, claim) -> {
            asked.add(node + " " + claim.uid());
            return opens;
        });
    }

    private AdmissionResponse admit(AdmissionRequest review) {
        return webhook.admit(review, _ -> {
            throw new AssertionError("the leader asks no other replica");
        });
    }

    private String pod(String spec) {
        HasMetadata pod = server.client()
                .resource(yaml("---\n{apiVersion: v1, kind: Pod, metadata: {namespace: team, name: p}, spec: {%s}}"
                                .formatted(spec))
                        .toString())
                .create();
        return pod.getMetadata().getUid();
    }

    private static AdmissionRequest review(String podUid, String results, boolean dryRun) {
        String claim = """
            metadata: {namespace: team, name: claim, uid: claim-uid, creationTimestamp: "2026-01-01T00:00:00Z"}
            status:
              reservedFor: [{resource: pods, name: p, uid: "%s"}]
              allocation: {devices: {results: [%s]}}
            """.formatted(podUid, results);
        return new AdmissionRequest("team", "system:kube-scheduler", dryRun, yaml(claim), NullNode.getInstance());
    }
}
