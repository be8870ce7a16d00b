package io.kerf.controller.gpuquota;

import static io.kerf.controller.Fixtures.MI300X;
import static io.kerf.controller.gpuquota.QuotaFixtures.CATALOG;
import static io.kerf.controller.gpuquota.QuotaFixtures.charge;
import static io.kerf.controller.gpuquota.QuotaFixtures.quota;
import static io.kerf.controller.gpuquota.QuotaFixtures.read;
import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.Pod;
import io.kerf.api.Names;
import io.kerf.controller.Fixtures;
import io.kerf.controller.Fixtures.Card;
import io.kerf.controller.Snapshots;
import io.kerf.controller.admission.Patches;
import io.kerf.controller.admission.pod.LimitRanges;
import io.kerf.controller.admission.pod.PodAdmission;
import io.kerf.controller.admission.pod.Tolerations;
import io.kerf.controller.gpuclass.Catalog;
import io.kerf.controller.gpuquota.QueuedPod.Request;
import io.kerf.controller.gpuquota.QueuedPod.Size;
import io.kerf.controller.gpuquota.QueuedPod.Stage;
import io.kerf.controller.pending.PodCandidates;
import io.kerf.controller.snapshot.Gpu;
import io.kerf.kube.resource.Claim;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** From a pod to the sizes that it could get, and back to the selector or the affinity that keeps it to some. */
class QueuedPodReaderTest {
    private static final String BY_LIMIT = "containers: [{resources: {limits: {gpu.deckhouse.io/gpu: 1}}}]";
    private static final String BY_TEMPLATE = "resourceClaims: [{name: gpu, resourceClaimTemplateName: any}]";
    private static final String WITH_CLAIM = "resourceClaimStatuses: [{name: gpu, resourceClaimName: own}]";

    private final List<QuotaState> quotas = new ArrayList<>(List.of(quota("team", "{memory: 100Gi}")));
    private final Map<String, Claim> claims = new HashMap<>();
    private Catalog catalog = CATALOG;
    private List<List<Gpu>> nodes = Stream.of("big", "small")
            .map(node -> QuotaFixtures.inPool(Names.pool(node)))
            .toList();

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        exactly: {deviceClassName: gpu}                                                      | [15360, 81559]
        exactly: {deviceClassName: gpu, adminAccess: true}                                   | [15360, 81559]
        exactly: {deviceClassName: gpu, count: 2}                                            | [163118]
        exactly: {deviceClassName: gpu-ts-percent, capacity: {requests: {sharePercent: 50}}} | [7680, 40779]
        firstAvailable: [{name: a, deviceClassName: gpu}, {name: b, deviceClassName: gpu-1g10gb}] | [9984, 15360, 81559]
        exactly: {deviceClassName: gpu, selectors: [{cel: {expression: 'device.attributes["gpu.deckhouse.io"].ccMajor > 8'}}]} | [81559]
        """)
    void aRequestCountsForEachSizeThatCouldServeIt(String request, String charges) {
        own(request);

        assertThat(onlyRequest(pod(BY_TEMPLATE, WITH_CLAIM)).sizes().stream()
                        .map(size -> size.chargeMiB().get("team"))
                        .toList())
                .hasToString(charges);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        gpu-memory: 9Gi     | [9984, 15360, 20096, 40448, 81559]
        gpu-memory: 70Gi    | [81559]
        gpu-ts-memory: 10Gi | [10240, 10240]
        """)
    void aPodThatAsksByMemoryCountsForWhatItsTemplateCouldGet(String limit, String charges) {
        JsonNode asking = Fixtures.yaml(
                "spec: {containers: [{name: main, resources: {limits: {gpu.deckhouse.io/%s}}}]}".formatted(limit));
        var admission = new PodAdmission(CATALOG, List.of(), LimitRanges.NONE, _ -> false, true, Tolerations.NONE);
        JsonNode spec = JsonMapper.shared()
                .valueToTree(admission
                        .decide(asking)
                        .templates()
                        .getFirst()
                        .toTemplate()
                        .getSpec()
                        .getSpec());
        own(spec);

        assertThat(onlyRequest(pod(BY_TEMPLATE, WITH_CLAIM)).sizes().stream()
                        .map(size -> size.chargeMiB().get("team"))
                        .toList())
                .hasToString(charges);
    }

    @Test
    void aGpuThatAModeCutsCountsOnlyForWhatExists() {
        nodes = List.of(
                List.of(new Card(MI300X, 0).on("big").cutInto("1g.24gb", 7).build()));
        catalog = Fixtures.catalog(Fixtures.ALL_GATES, nodes.getFirst(), Fixtures.gpuClass("gpu", "{}"));

        own("firstAvailable: [{name: a, deviceClassName: gpu}, {name: b, deviceClassName: gpu-1g24gb}]");
        assertThat(onlyRequest(pod(BY_TEMPLATE, WITH_CLAIM)).sizes())
                .map(size -> size.chargeMiB().get("team"))
                .containsExactly(24574L);

        own("exactly: {deviceClassName: gpu-4g96gb}");
        assertThat(queued(pod(BY_TEMPLATE, WITH_CLAIM)).stream().flatMap(pod -> pod.requests().stream()))
                .allMatch(request -> request.sizes().isEmpty());
    }

    @Test
    void onlyTheNodesThatThePodMayUseCount() {
        assertThat(onlyRequest(pod(BY_LIMIT + ", nodeSelector: {name: big}", ""))
                        .sizes())
                .map(Size::deviceMiB)
                .containsExactly(81559L);
    }

    @Test
    void aPodTakesNoRoomWhileKueueHoldsItOrItsClaimIsMissing() {
        assertThat(queued(pod(BY_LIMIT + ", schedulingGates: [{name: kueue.x-k8s.io/admission}]", "")))
                .isEmpty();
        assertThat(queued(pod(BY_TEMPLATE, ""))).isEmpty();
        assertThat(queued(pod(BY_TEMPLATE, WITH_CLAIM))).isEmpty();
    }

    @Test
    void whatIsChargedAlreadyOrIsAnotherDriversNeedsNoRoom() {
        own("exactly: {deviceClassName: nic.example.com}");
        assertThat(queued(pod(BY_TEMPLATE, WITH_CLAIM)).orElseThrow().requests())
                .isEmpty();

        own("exactly: {deviceClassName: gpu}");
        quotas.set(0, quota("team", "{memory: 100Gi}", charge("own", 15360, "4")));
        assertThat(queued(pod(BY_TEMPLATE, WITH_CLAIM)).orElseThrow().requests())
                .isEmpty();

        claims.get("own").getMetadata().getAnnotations().put("resource.kubernetes.io/extended-resource-claim", "true");
        assertThat(queued(pod(BY_LIMIT, "")).orElseThrow().requests()).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({"SchedulingGated, SCHEDULING", "Unschedulable, UNSCHEDULABLE", "SchedulerError, UNSCHEDULABLE"})
    void theSchedulersConditionTellsWhetherItHasTried(String reason, Stage stage) {
        Pod pod = pod(BY_LIMIT, "conditions: [{type: PodScheduled, status: 'False', reason: %s}]".formatted(reason));

        assertThat(queued(pod).orElseThrow().stage()).isEqualTo(stage);
    }

    @Test
    void aSelectorGoesOnEachAlternativeAndIsNotTakenForTheAuthors() {
        String request = "firstAvailable: [{name: a, deviceClassName: gpu}, {name: b, deviceClassName: gpu-1g10gb}]";
        own(request);
        Request before = onlyRequest(pod(BY_TEMPLATE, WITH_CLAIM));
        Map<String, String> selectors =
                Map.of("gpu", SizeSelector.of(before.sizes().subList(0, 2)));

        JsonNode spec = SizeSelector.set(
                SizeSelector.set(spec(request), Map.of("gpu", SizeSelector.of(before.sizes()))), selectors);
        own(spec);

        assertThat(spec.findValuesAsString("expression")).containsExactly(selectors.get("gpu"), selectors.get("gpu"));
        assertThat(selectors.get("gpu")).contains("9984Mi", "15360Mi").doesNotContain("81559Mi");
        assertThat(before.takesSelector()).isTrue();
        assertThat(onlyRequest(pod(BY_TEMPLATE, WITH_CLAIM))).isEqualTo(before);
        assertThat(SizeSelector.in(claims.get("own"))).isEqualTo(selectors);
    }

    @Test
    void aLimitOrANamedClaimIsKeptOffTheNodesWithOnlyOtherSizes() {
        own("exactly: {deviceClassName: gpu}");
        for (String asking : List.of(BY_LIMIT, "resourceClaims: [{name: gpu, resourceClaimName: own}]")) {
            Request request = onlyRequest(pod(asking, ""));

            assertThat(QuotaGate.nodesToAvoid(Map.of(request, request.sizes().subList(0, 1))))
                    .containsExactly("big");
            assertThat(QuotaGate.nodesToAvoid(Map.of(request, request.sizes()))).isEmpty();
        }
    }

    @Test
    void theAffinityOnlyGainsRequirements() {
        String terms =
                "affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: %s}}}";
        String own = "matchExpressions: [{key: zone, operator: Exists}]";
        String added = "matchFields: [{key: metadata.name, operator: NotIn, values: [big]}]";

        assertThat(affinityAfter(BY_LIMIT))
                .isEqualTo(Fixtures.yaml(terms.formatted("[{" + added + "}]")).path("affinity"));
        assertThat(affinityAfter(terms.formatted("[{" + own + "}, {}]")))
                .isEqualTo(Fixtures.yaml(terms.formatted("[{" + own + ", " + added + "}, {}]"))
                        .path("affinity"));
    }

    @Test
    void theGateIsAddedOnceBesideOthers() {
        JsonNode pod = Fixtures.yaml("spec: {schedulingGates: [{name: other}]}");

        JsonNode once = Patches.changed(pod, QuotaGate.addTo(pod));

        assertThat(once.findValuesAsString("name")).containsExactly("other", "gpu.deckhouse.io/gpu-quota");
        assertThat(Patches.changed(once, QuotaGate.addTo(once))).isEqualTo(once);
    }

    private static JsonNode affinityAfter(String spec) {
        return JsonMapper.shared()
                .readTree(QuotaGate.lift(pod(spec, ""), Set.of("big")))
                .at("/spec/affinity");
    }

    private void own(String request) {
        own(spec(request));
    }

    private void own(JsonNode spec) {
        claims.put("own", Claim.parse("""
            {"metadata": {"name": "own", "uid": "own", "ownerReferences": [{"uid": "pod-uid"}]}, "spec": %s}""".formatted(spec)));
    }

    private static JsonNode spec(String request) {
        return Fixtures.yaml("devices: {requests: [{name: gpu, %s}]}".formatted(request));
    }

    private static Pod pod(String spec, String status) {
        return read(
                "{metadata: {name: pod, namespace: team, uid: pod-uid, creationTimestamp: now}, spec: {%s}, status: {%s}}"
                        .formatted(spec, status),
                Pod.class);
    }

    private Request onlyRequest(Pod pod) {
        List<Request> requests = queued(pod).orElseThrow().requests();
        assertThat(requests).hasSize(1);
        return requests.getFirst();
    }

    private Optional<QueuedPod> queued(Pod pod) {
        var candidates = new PodCandidates<>(
                catalog,
                List.of(),
                nodes.stream()
                        .map(gpus -> Snapshots.availability(gpus, catalog))
                        .toList(),
                node -> Optional.of(
                        read("{metadata: {name: %1$s, labels: {name: %1$s}}, spec: {}}".formatted(node), Node.class)),
                sets -> QueuedPodReader.sizes(quotas, sets));
        return new QueuedPodReader(quotas, List.of(pod), claims, candidates).read(pod, false);
    }
}
