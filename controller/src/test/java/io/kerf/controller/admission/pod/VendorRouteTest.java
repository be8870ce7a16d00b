package io.kerf.controller.admission.pod;

import static io.kerf.controller.Fixtures.ALL_GATES;
import static io.kerf.controller.Fixtures.H100;
import static io.kerf.controller.Fixtures.NO_GATES;
import static io.kerf.controller.Fixtures.NVIDIA;
import static io.kerf.controller.Fixtures.catalog;
import static io.kerf.controller.Fixtures.gpuClass;
import static io.kerf.controller.Fixtures.version;
import static io.kerf.controller.Fixtures.yaml;
import static io.kerf.controller.admission.Patches.changed;
import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.Quantity;
import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import io.kerf.controller.Fixtures;
import io.kerf.controller.admission.Patches;
import io.kerf.controller.admission.pod.VendorRoute.Choice;
import io.kerf.controller.admission.quota.Quota;
import io.kerf.controller.scheduler.Features;
import io.kerf.controller.snapshot.Gpu;
import io.kerf.kube.v1alpha1.GPUQuotaSpec;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;

class VendorRouteTest {
    private static final KubernetesSerialization SERIALIZATION = new KubernetesSerialization();
    private static final String BORROWING =
            "initContainers: [{resources: {limits: {nvidia.com/gpu: 3}}}], " + asking("gpu: 3");

    private final List<Gpu> fleet = new ArrayList<>(Fixtures.node(H100, 4));
    private Features features = ALL_GATES;
    private Map<String, String> rivals = Map.of();
    private List<Node> pluginNodes = List.of();
    private Node ours = node("new", "");

    @ParameterizedTest
    @CsvSource({
        "gpu: 1, false",
        "gpu: 4, false",
        "mig-1g.10GB: 1, true",
        "mig-1g.10gb: 14, true",
        "mig-9g.1gb: 1, false",
        "gpu: 0.5, false"
    })
    void withTheGateOnlyAPodThatTheSchedulerCannotServeIsTaken(String limit, boolean taken) {
        assertThat(takes(asking(limit))).isEqualTo(taken);
    }

    @ParameterizedTest
    @CsvSource({"new, false", "scaled-to-zero, true"})
    void aPodThatSelectsAnotherPoolIsNotJudgedAsKerfs(String pool, boolean avoids) {
        PodSummary spec = PodSummary.parse(yaml("spec: {nodeSelector: {pool: %s}}".formatted(pool)));

        assertThat(new VendorRoute(null, NVIDIA, List.of(), List.of(ours), _ -> fleet).avoidsKerf(spec))
                .isEqualTo(avoids);
    }

    @Test
    void anInitContainerIsTakenWhileTheSchedulerDoesNotLend() {
        assertThat(takes(BORROWING)).isTrue();
        features = version(35, 0);
        assertThat(takes(BORROWING)).isFalse();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        priority: 0                                         | 4 | true
        nodeSelector: {pool: new}                           | 1 | true
        nodeSelector: {pool: scaled-to-zero}                | 1 | false
        priority: 0                                         | 8 | false
        nodeName: new                                       | 1 | false
        schedulingGates: [{name: kueue.x-k8s.io/admission}] | 1 | false
        """)
    void withoutTheGateAPodIsTakenIfANodeOfKerfsCanRunIt(String more, int count, boolean taken) {
        features = NO_GATES;

        assertThat(takes(more + ", " + asking("gpu: " + count))).isEqualTo(taken);
    }

    @Test
    void aTaintKeepsAPodFromKerfButACordonDoesNot() {
        ours = node("new", "{key: node.kubernetes.io/unschedulable, effect: NoSchedule}");
        assertThat(takes(BORROWING)).isTrue();

        ours = node("new", "{key: team, effect: NoSchedule}");
        assertThat(takes(BORROWING)).isFalse();
        assertThat(takes("tolerations: [{key: team, operator: Exists}], " + BORROWING))
                .isTrue();
    }

    @Test
    void aPodThatAnotherPluginOrDriverMayServeIsLeft() {
        pluginNodes = List.of(node("old", ""));
        assertThat(takes(BORROWING)).isFalse();
        assertThat(takes("nodeSelector: {pool: new}, " + BORROWING)).isTrue();

        rivals = Map.of("nvidia.com/gpu", "gpu.nvidia.com");
        assertThat(takes("nodeSelector: {pool: new}, " + BORROWING)).isFalse();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "{}",
                "{nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{key: a, operator: Exists}]}, {matchExpressions: [{key: pool, operator: Exists}]}]}}}"
            })
    void aPodWhoseClaimAQuotaWouldRefuseIsKeptOnThePluginsNodes(String affinity) {
        Node theirs = node("old", "")
                .edit()
                .withNewStatus()
                .addToCapacity("nvidia.com/gpu", new Quantity("4"))
                .endStatus()
                .build();
        pluginNodes = List.of(theirs);
        ours.getMetadata().getLabels().put("vendor.gpu.deckhouse.io/nvidia", "true");
        JsonNode manifest = yaml("metadata: {}\nspec: {affinity: %s, %s}".formatted(affinity, asking("gpu: 1")));
        assertThat(choose(manifest, "requests.nvidia.com/gpu")).isEqualTo(Choice.LEAVE);

        assertThat(choose(manifest, "requests.gpu.deckhouse.io/gpu")).isEqualTo(Choice.KEEP_ON_PLUGIN);

        JsonNode stored = changed(manifest, new PluginNodeAffinity(NVIDIA).addTo(manifest));
        assertThat(List.of(ours, theirs))
                .filteredOn(PodSummary.parse(stored).constraints()::includes)
                .containsExactly(theirs);
        assertThat(choose(stored, "requests.gpu.deckhouse.io/gpu")).isEqualTo(Choice.LEAVE);
        assertThat(changed(
                                manifest,
                                new PodUpdateAdmission(route().catalog(), Tolerations.NONE).decide(stored, manifest))
                        .path("spec"))
                .as("applied again")
                .isEqualTo(stored.path("spec"));

        PodSummary kept = PodSummary.parse(stored);
        assertThat(route().needsNewPod(kept, quota("requests.gpu.deckhouse.io/gpu")))
                .isFalse();
        assertThat(route().needsNewPod(kept, quota("requests.nvidia.com/gpu")))
                .as("once the quota opens")
                .isTrue();
        pluginNodes = List.of();
        assertThat(route().needsNewPod(kept, quota("requests.gpu.deckhouse.io/gpu")))
                .as("once the plugin has gone")
                .isTrue();
        stored.withObject("/metadata").remove("labels");
        assertThat(route().needsNewPod(PodSummary.parse(stored), List.of()))
                .as("with its author's own affinity")
                .isFalse();
    }

    @ParameterizedTest
    @CsvSource({"4, false, true", "4, true, true", "0, false, true", "0, true, false"})
    void aNodeStaysThePluginsThroughARestartOfItsKubeletUntilKerfManagesAGpuThere(
            String capacity, boolean managed, boolean plugins) {
        Node node = node("old", "")
                .edit()
                .withNewStatus()
                .addToCapacity("nvidia.com/gpu", new Quantity(capacity))
                .endStatus()
                .build();

        VendorRoute route = VendorRoute.of(
                route().catalog(), NVIDIA, List.of(node), Set.of("old"), _ -> managed ? fleet : List.of());

        assertThat(plugins ? route.pluginNodes() : route.kerfNodes()).containsExactly(node);
        assertThat(plugins ? route.kerfNodes() : route.pluginNodes()).isEmpty();
    }

    @Test
    void aPodForHamiIsTakenOrKeptOffKerfsNodesAndMadeAgainOnceOnlyThoseAreLeft() {
        JsonNode pod =
                yaml("metadata: {annotations: {nvidia.com/use-gputype: H100}}\nspec: {%s}".formatted(asking("gpu: 1")));
        assertThat(route().choose(PodSummary.parse(pod), List.of())).isEqualTo(Choice.TAKE);
        assertThat(takes(asking("gpumem: 3000"))).isTrue();

        pluginNodes = List.of(node("old", ""));
        assertThat(route().choose(PodSummary.parse(pod), List.of())).isEqualTo(Choice.KEEP_ON_PLUGIN);
        var kept = PodSummary.parse(Patches.changed(pod, new PluginNodeAffinity(NVIDIA).addTo(pod)));
        assertThat(route().choose(kept, List.of())).isEqualTo(Choice.LEAVE);
        assertThat(route().needsNewPod(kept, List.of())).isFalse();

        pluginNodes = List.of();
        ours.getMetadata().getLabels().put("vendor.gpu.deckhouse.io/nvidia", "true");
        assertThat(route().needsNewPod(kept, List.of())).isTrue();
    }

    @Test
    void underAGpuQuotaAPodThatCouldGetSeveralSizesGetsAClaimOfItsOwnUnlessKueueCountsIt() {
        List<Quota> budget = List.of(
                new Quota("team", new TreeMap<>(), Map.of(), List.of(), new GPUQuotaSpec(new Quantity("40Gi"), null)));
        JsonNode pod = yaml("spec: {%s}".formatted(asking("gpu: 1")));
        JsonNode queued =
                yaml("metadata: {labels: {kueue.x-k8s.io/queue-name: q}}\nspec: {%s}".formatted(asking("gpu: 1")));
        assertThat(route().choose(PodSummary.parse(pod), budget)).isEqualTo(Choice.LEAVE);

        fleet.add(new Fixtures.Card(Fixtures.T4, 4).build());

        var admission =
                new PodAdmission(route().catalog(), budget, LimitRanges.NONE, _ -> false, true, Tolerations.NONE);
        assertThat(route().choose(PodSummary.parse(pod), budget)).isEqualTo(Choice.TAKE);
        assertThat(route().needsNewPod(PodSummary.parse(pod), budget)).isFalse();
        assertThat(admission.decide(pod).route()).isInstanceOf(Route.ByTemplates.class);
        assertThat(admission.decide(queued).route()).isInstanceOf(Route.ByLimit.class);
    }

    private Choice choose(JsonNode pod, String quotaKey) {
        return route().choose(PodSummary.parse(pod), quota(quotaKey));
    }

    private static List<Quota> quota(String key) {
        return List.of(new Quota("gpus", new TreeMap<>(Map.of(key, BigDecimal.TWO)), Map.of(), List.of()));
    }

    private boolean takes(String spec) {
        return route().choose(PodSummary.parse(yaml("spec: {%s}".formatted(spec))), List.of()) == Choice.TAKE;
    }

    private VendorRoute route() {
        var catalog = catalog(features, fleet, NVIDIA, rivals, gpuClass("gpu", "{}"));
        return new VendorRoute(catalog, NVIDIA, pluginNodes, List.of(ours), _ -> fleet);
    }

    private static String asking(String limit) {
        return "containers: [{resources: {limits: {nvidia.com/%s}}}]".formatted(limit);
    }

    private static Node node(String pool, String taints) {
        return SERIALIZATION.convertValue(
                yaml("metadata: {name: %1$s, labels: {pool: %1$s}}\nspec: {taints: [%2$s]}\nstatus: {}"
                        .formatted(pool, taints)),
                Node.class);
    }
}
