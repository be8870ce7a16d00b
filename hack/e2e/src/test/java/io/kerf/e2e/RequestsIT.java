package io.kerf.e2e;

import static io.kerf.e2e.harness.Manifests.LIST_AND_STAY;
import static io.kerf.e2e.harness.Manifests.gpuClass;
import static io.kerf.e2e.harness.Manifests.podWithClaim;
import static io.kerf.e2e.harness.Waiting.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.e2e.harness.Cluster;
import io.kerf.e2e.harness.Hardware;
import io.kerf.e2e.harness.Kubectl;
import io.kerf.e2e.harness.Listing;
import io.kerf.e2e.harness.Namespace;
import io.kerf.e2e.harness.OnCluster;
import io.kerf.e2e.harness.Result;
import io.kerf.e2e.harness.SideBySide;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;

/** From a container's limits, or a claim, to devices. */
@OnCluster(SideBySide.CLUSTER)
class RequestsIT {
    private static final String WITH_INIT_CONTAINER = """
        apiVersion: v1
        kind: Pod
        metadata: {name: staged}
        spec:
          initContainers:
            - name: init
              image: localhost/workload:1
              command: [nvidia-smi, -L]
              resources: {limits: {gpu.deckhouse.io/%1$s: 1}}
          containers:
            - name: main
              image: localhost/workload:1
              command: %2$s
              resources: {limits: {gpu.deckhouse.io/%1$s: 1}}
        """;

    @SideBySide
    @Test
    void aSmallRequestStaysInThePodWhereQuotasSeeIt(Namespace namespace) {
        Result created = namespace.run("native", "gpu", 1);

        assertThat(namespace.listing("native").gpus()).hasSize(1);
        JsonNode limits = namespace.get("pod", "native").at("/spec/containers/0/resources/limits");
        assertThat(limits.path("gpu.deckhouse.io/gpu").asString()).isEqualTo("1");
        assertThat(namespace.names("resourceclaimtemplates")).isEmpty();
        assertThat(created.warnings()).isEmpty();

        String claim = namespace.names("resourceclaims").getFirst();
        assertThat(namespace
                        .tryKubectl(
                                "",
                                List.of("delete", "resourceclaim", claim, "--wait=false", "--as=system:kube-scheduler"))
                        .refusal())
                .contains("pod native is bound already");
    }

    @SideBySide
    @Test
    void anInitContainerAndTheMainOneUseTheSameGpu(Namespace namespace) {
        namespace.apply(WITH_INIT_CONTAINER.formatted("gpu", LIST_AND_STAY));

        Listing seen = namespace.listing("staged");
        assertThat(seen.gpus()).hasSize(1);
        assertThat(namespace.listing("staged", "init")).isEqualTo(seen);
        assertThat(namespace.names("resourceclaimtemplates")).isNotEmpty();

        namespace.run("other", "gpu", 1);
        assertThat(namespace.listing("other").gpus()).hasSize(1).doesNotContainAnyElementsOf(seen.gpus());
    }

    @SideBySide
    @ParameterizedTest
    @ValueSource(strings = {"gpu-1g.10gb: 1", "gpu-1g10gb: 14"})
    void anUnchangedPodCanBeAppliedAgain(String limit, Namespace namespace) {
        String pod = """
            apiVersion: v1
            kind: Pod
            metadata: {name: again}
            spec:
              schedulingGates: [{name: example.com/hold}]
              tolerations: [{key: own, operator: Exists}]
              containers: [{name: main, image: none, resources: {limits: {gpu.deckhouse.io/%s}}}]
            """.formatted(limit);
        namespace.apply(pod);
        JsonNode spec = namespace.get("pod", "again").path("spec");

        namespace.apply(pod);
        applyOnServer(namespace, pod);
        applyOnServer(namespace, pod);

        assertThat(namespace.get("pod", "again").path("spec")).isEqualTo(spec);
        assertThat(namespace.tryApply(pod.replace(": 1", ": 2")).refusal()).contains("pod updates may not change");
    }

    @SideBySide
    @Test
    void soCanAClaimForAnMpsShare(Cluster cluster, Namespace namespace) {
        cluster.apply(gpuClass("reapplied", "{sharing: {strategy: MPS}}"));
        String claim = podWithClaim("again", "{deviceClassName: reapplied, capacity: {requests: {sharePercent: 10}}}")
                .replaceFirst("(?s)---.*", "");
        namespace.apply(claim);
        JsonNode spec = namespace.get("resourceclaim", "again").path("spec");

        namespace.apply(claim);
        applyOnServer(namespace, claim);

        assertThat(spec.findValuesAsString("expression"))
                .singleElement()
                .asString()
                .contains("mpsTenant", namespace.name());
        assertThat(namespace.get("resourceclaim", "again").path("spec")).isEqualTo(spec);
    }

    private static void applyOnServer(Namespace namespace, String manifest) {
        namespace
                .tryKubectl(manifest, List.of("apply", "--server-side", "-f", "-"))
                .succeeded();
    }

    @SideBySide
    @Test
    void severalPartitionsInOneContainerComeWithAWarning(Namespace namespace) {
        Result created = namespace.run("several", "gpu-1g10gb", 2);

        assertThat(created.warnings()).anyMatch(warning -> warning.contains("NCCL"));
        assertThat(namespace.listing("several").profiles()).containsExactly("1g.10gb", "1g.10gb");
    }

    @SideBySide
    @Test
    void aDeletedClassLeavesNoDeviceClassOrTemplate(Cluster cluster, Namespace namespace) {
        cluster.apply(gpuClass("brief", "{}"));
        cluster.awaitDeviceClass("brief-1g10gb");
        namespace.apply(WITH_INIT_CONTAINER.formatted("brief", LIST_AND_STAY));
        namespace.awaitRunning("staged");
        assertThat(namespace.names("resourceclaimtemplates")).isNotEmpty();

        namespace.kubectl("delete", "pod", "staged");
        cluster.kubectl("delete", "gpuclass", "brief");

        eventually(() -> {
            assertThat(cluster.names("deviceclasses")).noneMatch(name -> name.startsWith("brief"));
            assertThat(namespace.names("resourceclaimtemplates")).isEmpty();
        });
    }

    // Every test also fails if the scheduler ends while it runs. The claims below are those known to make it panic.

    @SideBySide
    @ParameterizedTest
    @ValueSource(strings = {"count: 2", "allocationMode: All"})
    void aClaimForBothGpusGetsThem(String amount, Namespace namespace, Hardware hardware) {
        namespace.apply(podWithClaim("both", "{deviceClassName: gpu, %s}".formatted(amount)));

        assertThat(namespace.listing("both")).isEqualTo(Listing.ofWhole(hardware.gpus()));
    }

    /** Admission cannot count the devices of a hand-written class, so these claims reach the scheduler. */
    @SideBySide
    @ParameterizedTest
    @ValueSource(strings = {"count: 32", "allocationMode: All"})
    void aClaimThatCannotBeMetLeavesTheSchedulerWorking(String amount, Cluster cluster, Namespace namespace) {
        String careless = "careless-" + namespace.name();
        cluster.apply("""
            apiVersion: resource.k8s.io/v1
            kind: DeviceClass
            metadata: {name: %s}
            spec:
              selectors:
                - cel:
                    expression: >-
                      device.driver == 'gpu.deckhouse.io' &&
                      device.attributes['gpu.deckhouse.io'].deviceType in ['physical', 'placeholder']
            """.formatted(careless));
        try {
            namespace.apply(podWithClaim("greedy", "{deviceClassName: %s, %s}".formatted(careless, amount)));
            // The other tests' GPUClasses decide whether the node has more placeholders than a claim can hold.
            eventually(() -> assertThat(Kubectl.condition(namespace.get("pod", "greedy"), "PodScheduled")
                            .toString())
                    .containsAnyOf("Unschedulable", "exceeds the claim limit of 32"));

            namespace.run("modest", "gpu", 1);
            namespace.awaitRunning("modest");
        } finally {
            cluster.kubectl("delete", "deviceclass", careless);
        }
    }
}
