package io.kerf.controller.admission;

import static io.kerf.controller.Fixtures.ALL_GATES;
import static io.kerf.controller.Fixtures.H100;
import static io.kerf.controller.Fixtures.NO_GATES;
import static io.kerf.controller.Fixtures.NVIDIA;
import static io.kerf.controller.Fixtures.catalog;
import static io.kerf.controller.Fixtures.gpuClass;
import static io.kerf.controller.Fixtures.node;
import static io.kerf.controller.Fixtures.yaml;
import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.ResourceQuota;
import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import io.kerf.controller.admission.PodAdmission.Decision;
import io.kerf.controller.gpuclass.Catalog.Lookup.Found;
import io.kerf.controller.gpuclass.GpuResource;
import io.kerf.controller.scheduler.Features;
import io.kerf.controller.webhook.Review;
import io.kerf.controller.webhook.Verdict;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.MissingNode;

/** A tilde stands for {@code gpu.deckhouse.io/}, and a caret for the end of a key on claims. */
class QuotasTest {
    private static final KubernetesSerialization SERIALIZATION = new KubernetesSerialization();
    private static final String BORROWING = """
        initContainers: [{name: init, resources: {limits: {~gpu: '1'}}}]
        containers: [{name: main, resources: {limits: {~gpu: '1'}}}]
        """;

    private final List<Quota> quotas = new ArrayList<>();
    private Features features = ALL_GATES;

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        requests.~gpu: 2                          | ~gpu: '1'                |
        gpu^: 2                                   | ~gpu: '1'                |
        requests.~gpu: 8                          | ~gpu: '8'                |
        requests.example.com/gpu: 2               | ~gpu: '8'                |
        requests.~gpu-1g10gb: 2                   | ~gpu-1g.10gb: '1'        |
        requests.~gpu-1g.10gb: 2                  | ~gpu-1g.10gb: '1'        |
        requests.deviceclass.resource.kubernetes.io/gpu: 2 | ~gpu: '1'       |
        requests.nvidia.com/gpu: 8                | nvidia.com/gpu: '8'      |
        requests.nvidia.com/gpu: 1                | ~gpu: '1'                | set the quota key requests.~gpu
        requests.nvidia.com/gpu: 1                | ~gpu-7g80gb: '1'         | set the quota key requests.~gpu-7g80gb
        requests.nvidia.com/gpu: 1                | ~gpu-ts-percent: '1'     | set the quota key gpu-ts-percent^
        requests.nvidia.com/gpu: 1                | ~first: '1'              | set the quota key requests.~first
        gpu^: 1                                   | nvidia.com/gpu: '1'      | set the quota key requests.nvidia.com/gpu
        requests.~gpu-1g10gb: 2                   | ~gpu: '8'                | set the quota key requests.~gpu
        requests.~first: 1                        | ~second: '1'             |
        requests.~gpu-ts-percent: 100             | ~gpu-ts-percent: '30'    | gpu-ts-percent^, to 3 or less
        requests.~gpu-ts-percent: 100, gpu-ts-percent^: 4 | ~gpu-ts-percent: '25' |
        requests.~gpu-ts-percent: 100, gpu-ts-percent^: 4 | ~gpu-ts-percent: '26' | to 3 or less
        requests.~gpu-ts-percent: 50, gpu-ts-percent^: 1  | ~gpu-ts-percent: '60' | would exceed
        requests.~third: 3, third^: 3             | ~third: '1'              |
        """)
    void aPodIsRefusedIfNoKeyHoldsItToTheQuota(String hard, String limits, String refusal) {
        quota("hard: {%s}".formatted(hard));

        assertVerdict(pod(asking(limits)).verdict(), refusal);
    }

    @Test
    void aScopedKeyNeedsAKeyOnClaimsInAQuotaWithoutScopes() {
        features = NO_GATES;
        quota("hard: {requests.~gpu: 2, gpu^: 2}, scopes: [NotTerminating]");
        assertVerdict(pod(asking("~gpu: '1'")).verdict(), "gpu^");
        assertThat(all().companion(List.of())).isEmpty();

        quota("hard: {gpu^: 2}");
        assertVerdict(pod(asking("~gpu: '1'")).verdict(), null);
    }

    @Test
    void theCompanionRepeatsEachLimitAndClosesTheOtherNamesOfThoseGpus() {
        quota("hard: {requests.nvidia.com/gpu: 3, requests.~gpu-1g.10gb: 4, requests.~gpu-ts-percent: 100}");
        quota("hard: {requests.nvidia.com/gpu: 2, gpu-2g20gb^: 1, allowed^: 1}");

        assertThat(all().companion(List.of("allowed", "careless")).orElseThrow())
                .containsEntry(spelt("nvidia.gpu^"), BigDecimal.TWO)
                .containsEntry(spelt("gpu-1g10gb^"), BigDecimal.valueOf(4))
                .containsEntry(spelt("gpu^"), BigDecimal.ZERO)
                .containsEntry(spelt("gpu-7g80gb^"), BigDecimal.ZERO)
                .containsEntry(spelt("gpu-ts-percent^"), BigDecimal.ZERO)
                .containsEntry(spelt("careless^"), BigDecimal.ZERO)
                .doesNotContainKeys(spelt("gpu-2g20gb^"), spelt("allowed^"));
    }

    @Test
    void aPluginsLimitsAndKerfsClaimsAreAddedUp() {
        JsonNode json = manifest("""
            metadata: {name: q}
            spec: {hard: {requests.nvidia.com/gpu: 4}}
            status: {used: {requests.nvidia.com/gpu: 2}}
            """);
        String one = "spec: {devices: {requests: [{name: a, exactly: {deviceClassName: nvidia.gpu}}]}}";
        String schedulers = "metadata: {annotations: {%s: 'true'}}\n".formatted(ClaimQuota.BY_SCHEDULER) + one;
        var quota = new PluginQuota(
                features,
                List.of(Quota.of(SERIALIZATION.convertValue(json, ResourceQuota.class))),
                () -> List.of(manifest(one), manifest(schedulers)));
        GpuResource card = ((Found) all().catalog().find("nvidia.gpu")).offer();

        assertThat(quota.excess(card, 1)).isEmpty();
        assertThat(quota.excess(card, 2).orElseThrow()).contains("2 by limits and 1 by claims, limited: 4");
    }

    @Test
    void theCompanionLeavesOtherGpusAndOtherNamespacesAlone() {
        quota("hard: {cpu: 2, requests.example.com/gpu: 1, nic^: 1, limits.nvidia.com/gpu: 1}");
        assertThat(all().companion(List.of("careless"))).isEmpty();

        quota("hard: {requests.~first: 1}");
        assertThat(all().companion(List.of()).orElseThrow())
                .containsKey(spelt("gpu^"))
                .doesNotContainKey(spelt("second^"));
    }

    @Test
    void aPodThatIsLeftAsItIsIsRefusedTooUnlessAPluginMayServeIt() {
        quota("hard: {requests.nvidia.com/gpu: 1}");
        JsonNode pod = manifest("spec: {%s}".formatted(asking("nvidia.com/mig-7g.80gb: '1'")));

        assertVerdict(
                new NativeAdmission(all().catalog(), quotas, _ -> false).decide(pod),
                "set the quota key requests.nvidia.com/mig-7g.80gb");
        assertVerdict(new NativeAdmission(all().catalog(), quotas, _ -> true).decide(pod), null);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        Terminating    | Exists       | activeDeadlineSeconds: 1 | priority: 0
        NotTerminating | Exists       | priority: 0              | activeDeadlineSeconds: 1
        PriorityClass  | In           | priorityClassName: high  | priorityClassName: low
        PriorityClass  | NotIn        | priority: 0              | priorityClassName: high
        PriorityClass  | Exists       | priorityClassName: low   | priority: 0
        PriorityClass  | DoesNotExist | priority: 0              | priorityClassName: low
        """)
    void aScopedQuotaHoldsOnlyItsOwnPods(String scope, String operator, String inside, String outside) {
        quota(
                "hard: {requests.~gpu: 2}, scopeSelector: {matchExpressions: [{scopeName: %s, operator: %s, values: [high]}]}"
                        .formatted(scope, operator));

        assertVerdict(pod(BORROWING + inside).verdict(), "in a quota without scopes");
        assertVerdict(pod(BORROWING + outside).verdict(), null);
    }

    @Test
    void aLimitStaysAtTheCostOfALongerSearchIfAQuotaOrAQueueNeedsIt() {
        String six = asking("~gpu: '6'");
        assertThat(pod(six).templates()).isNotEmpty();
        assertThat(decide(manifest("metadata: {labels: {kueue.x-k8s.io/queue-name: a}}\nspec: {%s}".formatted(six))))
                .isEqualTo(new Decision(Verdict.allow(List.of()), List.of()));

        quota("hard: {requests.~gpu: 6}");
        assertThat(pod(six)).isEqualTo(new Decision(Verdict.allow(List.of()), List.of()));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        exactly: {deviceClassName: gpu}                                                      |
        exactly: {deviceClassName: nvidia.gpu}                                               | requests.nvidia.com/gpu
        exactly: {deviceClassName: careless}                                                 | careless^
        exactly: {deviceClassName: nic}                                                      |
        firstAvailable: [{deviceClassName: gpu}, {deviceClassName: gpu-1g10gb}]              | requests.~gpu-1g10gb
        exactly: {deviceClassName: gpu-ts-percent}                                           | to 1 or less
        exactly: {deviceClassName: gpu-ts-percent, capacity: {requests: {sharePercent: 50}}} |
        """)
    void aHandWrittenClaimIsHeldToTheSameRule(String request, String refusal) {
        quota("hard: {requests.~gpu: 2, requests.~gpu-ts-percent: 100, gpu-ts-percent^: 2}");

        assertVerdict(claim("alice", "{%s}".formatted(request), asking("~gpu: '1'")), refusal);
    }

    @Test
    void theSchedulersClaimIsCountedAlreadyIfItIsNoMoreThanThePodsLimits() {
        quota("hard: {requests.~gpu: 2}, scopes: [NotTerminating]");
        String one = "{exactly: {deviceClassName: gpu, count: 1}}";

        assertVerdict(claim("system:kube-scheduler", one, BORROWING), null);
        assertVerdict(claim("system:serviceaccount:volcano:scheduler", one, BORROWING), null);
        assertVerdict(
                claim(
                        "system:kube-scheduler",
                        one + ", " + one.replace("{exactly", "{name: other, exactly"),
                        BORROWING),
                "gpu^");
        assertVerdict(claim("system:serviceaccount:team:default", one, BORROWING), "gpu^");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        hard: {requests.~gpu: 2}, scopes: [Terminating] | will refuse some pods: a claim for ~gpu is not counted
        hard: {requests.~gpu-ts-percent: 50}       | a claim for 50 of ~gpu-ts-percent
        hard: {limits.~gpu: 2}                     | counts nothing; write requests.~gpu
        hard: {~gpu: 2}                            | counts nothing; write requests.~gpu
        hard: {gpu-1g.10gb^: 2}                    | counts nothing; write gpu-1g10gb^
        hard: {gpu^: 2}, scopes: [Terminating]     | counts nothing in a quota with scopes
        hard: {requests.~h100: 2}                  | no GPUClass offers "h100"
        """)
    void theAuthorOfAQuotaIsToldWhatItWillNotDo(String spec, String warning) {
        quota(spec);

        assertThat(new QuotaAdvice(quotas.getFirst(), all()).warnings())
                .first()
                .asString()
                .contains(spelt(warning));
    }

    @Test
    void aQuotaOnOtherThingsOrOfTheUsualFormEarnsNoWarning() {
        quota("hard: {cpu: 2, requests.example.com/gpu: 1, nic^: 1, count/pods: 1}");
        quota("hard: {requests.nvidia.com/gpu: 1}");

        assertThat(quotas)
                .allSatisfy(quota ->
                        assertThat(new QuotaAdvice(quota, all()).warnings()).isEmpty());
    }

    private static void assertVerdict(Verdict verdict, String refusal) {
        if (refusal == null) {
            assertThat(verdict).isInstanceOf(Verdict.Allowed.class);
        } else {
            assertThat(verdict)
                    .isInstanceOfSatisfying(
                            Verdict.Denied.class,
                            denied -> assertThat(denied.message()).contains(spelt(refusal)));
        }
    }

    private void quota(String spec) {
        JsonNode json = manifest("metadata: {name: q%d}\nspec: {%s}".formatted(quotas.size(), spec));
        quotas.add(Quota.of(SERIALIZATION.convertValue(json, ResourceQuota.class)));
    }

    private Quotas all() {
        return new Quotas(
                catalog(
                        features,
                        node(H100, 8),
                        NVIDIA,
                        Map.of(),
                        gpuClass("first", "{deviceType: Physical, names: [node-1-0]}"),
                        gpuClass("second", "{deviceType: Physical, names: [node-1-1]}"),
                        gpuClass("gpu", "{offers: [Whole, MIG, TimeSlicing]}"),
                        gpuClass("third", "{sharing: {strategy: TimeSlicing, percent: 33}}")),
                quotas);
    }

    private Decision pod(String spec) {
        return decide(manifest("spec:\n" + spec.indent(2)));
    }

    private Decision decide(JsonNode pod) {
        return new PodAdmission(all().catalog(), quotas, _ -> false, _ -> true, Tolerations.NONE).decide(pod);
    }

    /** Each claim passes for the scheduler's own, as far as its author can make it. */
    private Verdict claim(String user, String requests, String ownersSpec) {
        JsonNode claim = manifest("""
            metadata:
              annotations: {resource.kubernetes.io/extended-resource-claim: "true"}
              ownerReferences: [{kind: Pod, name: owner}]
            spec: {devices: {requests: [%s]}}
            """.formatted(requests));
        return new ClaimQuota(all(), List.of("careless"), _ -> Optional.of(manifest("spec:\n" + ownersSpec.indent(2))))
                .decide(new Review("team", user, false, claim, MissingNode.getInstance()));
    }

    private static String asking(String limits) {
        return "containers: [{name: main, resources: {limits: {%1$s}, requests: {%1$s}}}]".formatted(limits);
    }

    private static JsonNode manifest(String text) {
        return yaml(spelt(text));
    }

    private static String spelt(String text) {
        return text.replace("~", "gpu.deckhouse.io/").replace("^", Quotas.CLAIMED);
    }
}
