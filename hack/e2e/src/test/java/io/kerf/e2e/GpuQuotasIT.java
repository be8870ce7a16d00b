package io.kerf.e2e;

import static io.kerf.e2e.harness.Manifests.LIST_AND_STAY;
import static io.kerf.e2e.harness.Manifests.gpuClass;
import static io.kerf.e2e.harness.Manifests.gpuQuota;
import static io.kerf.e2e.harness.Manifests.pod;
import static io.kerf.e2e.harness.Manifests.podWithClaim;
import static io.kerf.e2e.harness.Waiting.awaited;
import static io.kerf.e2e.harness.Waiting.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.e2e.harness.Cluster;
import io.kerf.e2e.harness.Kubectl;
import io.kerf.e2e.harness.Namespace;
import io.kerf.e2e.harness.OnCluster;
import io.kerf.e2e.harness.Result;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import java.util.stream.Gatherers;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

/** The node has 160 GB, so only the budget can keep a namespace to less. */
@OnCluster("--gpus h100:1,a100-40:1,a30:1,t4:1")
class GpuQuotasIT {
    private static final String CONTROLLERS = "--selector=app.kubernetes.io/name=kerf-controller";
    private static final long GI = 1L << 30;

    @Test
    void fiftyPodsOfMixedNamesStayWithinTheBudgetThroughAChangeOfLeaderAndAllRun(Cluster cluster, Namespace namespace) {
        cluster.apply(gpuClass(
                "sliced",
                "{offers: [TimeSlicing], selector: {matchLabels: {gpu.deckhouse.io/device: %s}}}"
                        .formatted(modelOf(cluster, "T4"))));
        namespace.apply("""
            apiVersion: resource.k8s.io/v1
            kind: ResourceClaimTemplate
            metadata: {name: by-hand}
            spec: {spec: {devices: {requests: [{name: gpu, exactly: {deviceClassName: gpu-2g20gb}}]}}}
            """);
        limit(namespace, "100Gi");
        List<Function<String, String>> kinds = List.of(
                name -> pod(name, "gpu-memory", "9Gi"),
                name -> pod(name, "gpu-1g10gb", 1),
                name -> pod(name, "gpu-1g6gb", 1).replace("gpu.deckhouse.io/gpu-1g6gb", "nvidia.com/mig-1g.6gb"),
                name -> pod(name, "gpu-memory", "30Gi"),
                name -> pod(name, "sliced-ts-percent", 10),
                name -> pod(name, "sliced-ts-memory", "2Gi"),
                name -> podWithClaim(name, "{deviceClassName: gpu-1g5gb}"),
                name -> podWithClaim(name, "{}")
                        .replaceFirst("(?s).*---\n", "")
                        .replace("resourceClaimName: " + name, "resourceClaimTemplateName: by-hand"),
                name -> pod(name, "gpu", 1),
                name -> pod(name, "gpu-memory", "18Gi"));
        List<String> manifests = IntStream.range(0, 49)
                .mapToObj(i -> kinds.get(i % kinds.size()).apply("pod-" + i))
                .toList();
        List<String> replicas = cluster.kerf().names("pods", CONTROLLERS);
        String leader = leader(cluster);
        cluster.awaitDeviceClass("sliced-ts-memory");

        var held = new HeldMemory(cluster);
        try (var _ = cluster.rest().watch(claimsOf(namespace), held::update)) {
            create(
                    namespace,
                    Stream.concat(manifests.stream(), Stream.of(pod("largest", "gpu-memory", "70Gi")))
                            .toList());
            eventually(() -> assertThat(succeeded(namespace)).hasSizeGreaterThan(5));
            cluster.kerf().kubectl("delete", "pod", leader, "--wait=false");

            IntStream.of(20, 35, 50)
                    .forEach(pods ->
                            eventually(() -> assertThat(succeeded(namespace)).hasSizeGreaterThanOrEqualTo(pods)));
        }

        assertThat(held.most.get()).isBetween(70 * GI, 100 * GI);
        assertThat(leader(cluster)).isNotEqualTo(leader);
        assertThat(cluster.exec(
                                "grep",
                                "/namespaces/%s/gpuquotas/team/status".formatted(namespace.name()),
                                "/var/log/audit.json")
                        .out())
                .as("who wrote charges")
                .contains(replicas);
        assertThat(replicas).hasSize(2);
        eventually(() -> assertThat(status(namespace).path("used").asString()).isEqualTo("0"));
        cluster.kerf().kubectl("rollout", "status", "deployment", "kerf-controller");
    }

    @Test
    void fourPodsOf9GiRunTogetherUnder40GiAndAFifthWaitsForRoom(Cluster cluster, Namespace namespace) {
        // By itself this would close every other name of the GPUs.
        namespace.kubectl("create", "quota", "gpus", "--hard=requests.nvidia.com/gpu=1");
        limit(namespace, "40Gi");
        eventually(() -> assertThat(namespace
                        .get("resourcequota", "kerf-gpu-claims")
                        .at("/status/hard")
                        .propertyNames())
                .containsExactly("nvidia.gpu.deviceclass.resource.k8s.io/devices"));
        List<String> four = List.of("a", "b", "c", "d");

        namespace.apply(String.join(
                "---\n",
                four.stream().map(name -> pod(name, "gpu-memory", "9Gi")).toList()));
        // A pod has its place in the queue once it has its claim, and Kubernetes creates those in any order.
        eventually(() -> assertThat(namespace.list("pods"))
                .allMatch(pod -> pod.path("status").has("resourceClaimStatuses")));
        namespace.apply(pod("fifth", "gpu-memory", "9Gi"));
        namespace.apply(pod("huge", "gpu-memory", "70Gi"));

        four.forEach(namespace::awaitRunning);
        assertTold(namespace, "fifth", "of GPUQuota team: ", "of 40Gi is in use");
        assertTold(namespace, "huge", "GPUQuota team is too small for this pod");
        eventually(() -> assertThat(namespace.kubectl("get", "gpuquotas").out())
                .containsPattern("MEMORY +USED +WAITING +STATUS +CLASS +AGE\nteam +40Gi +\\d+[MG]i +2 +Enforced"));
        String here = "--namespace=" + namespace.name();
        eventually(() ->
                assertThat(cluster.kubectl("kerf", "top", here).out()).containsPattern("\nteam +\\S+ +40Gi +\\S+ +2"));
        eventually(() ->
                assertThat(cluster.kubectl("kerf", "why", "fifth", here).out()).contains("GPUQuota team"));

        namespace.kubectl("delete", "pod", "a");
        namespace.awaitRunning("fifth");

        // The scheduler would take the H100, which is the node's first GPU.
        namespace.kubectl("delete", "pod", "b", "c", "d", "fifth");
        namespace.apply(pod("whole", "gpu", 1).replace("gpu.deckhouse.io/gpu", "nvidia.com/gpu"));
        namespace.awaitRunning("whole");
        eventually(() -> assertThat(status(namespace).path("used").asString()).isEqualTo("15Gi"));

        namespace.kubectl("delete", "resourcequota", "gpus");
        namespace.kubectl("delete", "gpuquota", "team");
        namespace.awaitRunning("huge");
    }

    @Test
    void aTenantCannotEditItOrSlipPastItEvenWhileNoControllerIsUp(Cluster cluster, Namespace namespace) {
        namespace.kubectl("create", "rolebinding", "tenant", "--clusterrole=admin", "--user=tenant");
        namespace.apply(podWithClaim("older", "{deviceClassName: gpu-2g20gb}"));
        namespace.awaitRunning("older");
        limit(namespace, "22Gi");
        assertThat(status(namespace).path("used").asString()).isEqualTo("20096Mi");
        eventually(() -> asTenant(namespace, "", "get", "gpuquotas").succeeded());
        assertThat(asTenant(namespace, gpuQuota("team", "{memory: 1Ti}"), "apply", "-f", "-")
                        .refusal())
                .contains("cannot patch");
        assertThat(asTenant(namespace, "", "delete", "gpuquota", "team").refusal())
                .contains("cannot delete");
        eventually(() -> assertThat(asTenant(
                                namespace,
                                "",
                                "patch",
                                "--dry-run=server",
                                "resourceclaim",
                                "older",
                                "--type=merge",
                                "-p={\"metadata\":{\"finalizers\":null}}")
                        .refusal())
                .contains("counts against GPUQuota team"));

        namespace.apply(podWithClaim("ungated", "{deviceClassName: gpu-2g20gb}"));
        asTenant(namespace, "", "patch", "pod", "ungated", "--type=merge", "-p={\"spec\":{\"schedulingGates\":null}}")
                .succeeded();
        assertTold(
                namespace,
                "ungated",
                "exceeded GPUQuota team: these devices have 19.63Gi, and 19.63Gi of 22Gi is in use",
                "Waiting for 19.63Gi");

        Namespace unseen = namespace.sibling();
        Namespace free = namespace.sibling();
        scale(cluster, 0);
        try {
            assertTold(namespace, "ungated", "failed calling webhook");
            unseen.apply(gpuQuota("team", "{memory: 5Gi}"));
            String labelled = podWithClaim("labelled", "{deviceClassName: gpu-2g20gb}")
                    .replaceFirst("name: labelled", "$0, labels: {gpu.deckhouse.io/quota-review: gpu-quota}");
            assertThat(asTenant(namespace, labelled.replaceFirst("(?s)---.*", ""), "create", "-f", "-")
                            .refusal())
                    .contains("failed calling webhook");
            String byLimit =
                    pod("limit", "gpu-1g6gb", 1).replace("gpu.deckhouse.io/gpu-1g6gb", "nvidia.com/mig-1g.6gb");
            for (Namespace each : List.of(namespace, unseen, free)) {
                each.apply(byLimit + "---\n" + podWithClaim("claim", "{deviceClassName: gpu-1g5gb}"));
            }

            for (String pod : List.of("limit", "claim")) {
                free.awaitRunning(pod);
                assertTold(namespace, pod, "only kerf-controller can hold this claim");
                assertTold(unseen, pod, "only kerf-controller can hold this claim to GPUQuota team");
            }
            assertThat(allocated(namespace)).containsExactly("older");
            assertThat(allocated(unseen)).isEmpty();

            scale(cluster, 2);
            unseen.awaitRunning("claim");
            assertTold(unseen, "limit", "GPUQuota team is too small for this pod");
            assertThat(allocated(namespace)).containsExactly("older");
        } finally {
            scale(cluster, 2);
            unseen.delete();
            free.delete();
        }
    }

    @Test
    void badInputIsNamed(Namespace namespace) {
        assertThat(namespace.tryApply(gpuQuota("team", "{memory: 100}")).refusal())
                .contains("is in bytes", "100Gi");
        assertThat(namespace.tryApply(gpuQuota("team", "{memory: 100GB}")).refusal())
                .contains("must be a quantity");
        assertThat(namespace
                        .apply(gpuQuota("team", "{memory: 1Ti, gpuClass: h100}"))
                        .err())
                .contains("GPUClass h100 does not exist", "valid classes: gpu");
        eventually(() -> assertThat(namespace.kubectl("get", "gpuquotas").out()).contains("UnknownClass"));
    }

    /** What a namespace's claims hold, by the sizes in the ResourceSlices and not by Kerf's own count. */
    private static final class HeldMemory {
        final AtomicLong most = new AtomicLong();
        private final Map<String, Long> devices = new HashMap<>();
        private final Map<String, Long> claims = new HashMap<>();

        HeldMemory(Cluster cluster) {
            completeSlices(cluster).stream()
                    .flatMap(slice -> slice.at("/spec/devices").valueStream())
                    .forEach(device ->
                            devices.put(device.path("name").asString(), bytes(device.at("/capacity/memory/value"))));
        }

        /** The class of the time slices has the pool written anew, one slice at a time. */
        private static List<JsonNode> completeSlices(Cluster cluster) {
            return awaited(() -> {
                List<JsonNode> slices = cluster.list("resourceslices", "--field-selector=spec.nodeName=node-1");
                assertThat(slices)
                        .isNotEmpty()
                        .map(slice -> slice.at("/spec/pool"))
                        .containsOnly(slices.getFirst().at("/spec/pool"))
                        .hasSize(slices.getFirst()
                                .at("/spec/pool/resourceSliceCount")
                                .asInt());
                return slices;
            });
        }

        void update(String type, JsonNode claim) {
            long sum = claim.at("/status/allocation/devices/results")
                    .valueStream()
                    .mapToLong(this::memoryOf)
                    .sum();
            claims.put(claim.at("/metadata/uid").asString(), type.equals("DELETED") ? 0 : sum);
            most.accumulateAndGet(
                    claims.values().stream().mapToLong(Long::longValue).sum(), Math::max);
        }

        private long memoryOf(JsonNode result) {
            long whole = devices.get(result.path("device").asString().replaceFirst("-ts$", ""));
            long asked = bytes(result.at("/consumedCapacity/memory"));
            return asked > 0
                    ? asked
                    : whole * result.at("/consumedCapacity/sharePercent").asLong(100) / 100;
        }

        private static long bytes(JsonNode quantity) {
            String text = quantity.asString("0");
            long number = Long.parseLong("0" + text.replaceFirst("\\D+", ""));
            return number << (text.endsWith("Gi") ? 30 : text.endsWith("Mi") ? 20 : 0);
        }
    }

    /** Five clients create the pods side by side. Each lists its GPUs and ends. */
    private static void create(Namespace namespace, List<String> manifests) {
        try (var clients = Executors.newVirtualThreadPerTaskExecutor()) {
            manifests.stream()
                    .map(each -> each.replace(LIST_AND_STAY, "[nvidia-smi, -L]")
                            .replace("  containers:", "  restartPolicy: Never\n  containers:"))
                    .gather(Gatherers.windowFixed(manifests.size() / 5))
                    .map(some -> CompletableFuture.runAsync(() -> namespace.apply(String.join("---\n", some)), clients))
                    .toList()
                    .forEach(CompletableFuture::join);
        }
    }

    private static String claimsOf(Namespace namespace) {
        return "/apis/resource.k8s.io/v1/namespaces/%s/resourceclaims".formatted(namespace.name());
    }

    private static String modelOf(Cluster cluster, String product) {
        return cluster.list("physicalgpus").stream()
                .filter(gpu ->
                        gpu.at("/status/capabilities/productName").asString().contains(product))
                .map(gpu -> gpu.at("/metadata/labels")
                        .path("gpu.deckhouse.io/device")
                        .asString())
                .findAny()
                .orElseThrow();
    }

    private static void limit(Namespace namespace, String memory) {
        namespace.apply(gpuQuota("team", "{memory: %s}".formatted(memory)));
        namespace.waitFor("gpuquota/team", "--for=condition=Ready");
    }

    private static JsonNode status(Namespace namespace) {
        return namespace.get("gpuquota", "team").path("status");
    }

    private static List<String> succeeded(Namespace namespace) {
        return namespace.names("pods", "--field-selector=status.phase=Succeeded");
    }

    private static List<String> allocated(Namespace namespace) {
        return namespace.list("resourceclaims").stream()
                .filter(claim -> claim.path("status").has("allocation"))
                .map(Kubectl::nameOf)
                .toList();
    }

    private static void assertTold(Namespace namespace, String pod, String... parts) {
        eventually(() -> assertThat(namespace.list("events", "--field-selector=involvedObject.name=" + pod)
                        + namespace.get("pod", pod).at("/status/conditions").toString())
                .contains(parts));
    }

    private static Result asTenant(Namespace namespace, String input, String... arguments) {
        return namespace.tryKubectl(
                input,
                Stream.concat(Stream.of("--as=tenant"), Stream.of(arguments)).toList());
    }

    private static String leader(Cluster cluster) {
        return cluster.kerf()
                .get("lease", "kerf-controller")
                .at("/spec/holderIdentity")
                .asString();
    }

    private static void scale(Cluster cluster, int replicas) {
        cluster.kerf().kubectl("scale", "deployment", "kerf-controller", "--replicas=" + replicas);
        eventually(() -> assertThat(cluster.kerf().names("pods", CONTROLLERS)).hasSize(replicas));
        cluster.kerf().kubectl("rollout", "status", "deployment", "kerf-controller");
    }
}
