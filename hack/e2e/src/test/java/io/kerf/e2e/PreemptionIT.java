package io.kerf.e2e;

import static io.kerf.e2e.FullNode.awaitGpus;
import static io.kerf.e2e.FullNode.deployment;
import static io.kerf.e2e.FullNode.holds;
import static io.kerf.e2e.FullNode.urgent;
import static io.kerf.e2e.FullNode.with;
import static io.kerf.e2e.harness.Waiting.consistently;
import static io.kerf.e2e.harness.Waiting.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.e2e.harness.Cluster;
import io.kerf.e2e.harness.Explained;
import io.kerf.e2e.harness.Kubectl;
import io.kerf.e2e.harness.Manifests;
import io.kerf.e2e.harness.Namespace;
import io.kerf.e2e.harness.Node;
import io.kerf.e2e.harness.OnCluster;
import io.kerf.e2e.harness.SideBySide;
import io.kerf.e2e.harness.Slices;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** The three kinds of GPUHold. */
@OnCluster(SideBySide.CLUSTER)
class PreemptionIT {
    /** In every second try the victims' replacements tolerate every taint. */
    static Stream<Arguments> tries() {
        return IntStream.range(0, Integer.getInteger("preemption.tries", 2))
                .boxed()
                .flatMap(number -> Stream.of("name", "claim")
                        .map(route -> Arguments.of(route, number % 2 == 0 ? "[]" : "[{operator: Exists}]")));
    }

    @SideBySide
    @ParameterizedTest
    @MethodSource("tries")
    void anUrgentPodGetsOneGpuAheadOfItsVictimsReplacements(
            String route, String tolerations, Cluster cluster, Namespace namespace) {
        var node = new FullNode(cluster, namespace, tolerations);
        Map<String, Instant> evicted = new ConcurrentHashMap<>();
        Map<String, Instant> started = new ConcurrentHashMap<>();
        String manifest = with(
                urgent(
                        route.equals("name")
                                ? Manifests.pod("urgent", "gpu", 1)
                                : Manifests.podWithClaim("urgent", "{deviceClassName: gpu}")),
                "tolerations: [{key: own, operator: Exists}]");
        List<String> victims;
        try (var _ = cluster.rest().watch("/api/v1/namespaces/%s/pods".formatted(namespace.name()), (_, pod) -> {
            if (FullNode.runs(pod) || FullNode.isDeleted(pod)) {
                (FullNode.runs(pod) ? started : evicted).putIfAbsent(Kubectl.nameOf(pod), Instant.now());
            }
        })) {
            namespace.apply(manifest);
            victims = node.awaitPreemption("urgent");
            eventually(() -> assertThat(started).containsKey("urgent"));
        }
        assertThat(evicted.keySet()).containsExactlyInAnyOrderElementsOf(victims);
        System.out.printf(
                "By %s, against tolerations %s: running %.1f s after the last eviction%n",
                route,
                tolerations,
                Duration.between(Collections.max(evicted.values()), started.get("urgent"))
                                .toMillis()
                        / 1e3);

        assertThat(namespace.get("pod", "urgent").path("spec").has("resourceClaims"))
                .isEqualTo(route.equals("claim"));
        eventually(() -> assertThat(reasons(namespace, "urgent")).contains("GPUsBeingFreed", "Preempting"));
        victims.forEach(victim ->
                eventually(() -> assertThat(reasons(namespace, victim)).contains("Preempted")));
        namespace.apply(manifest);
    }

    @SideBySide
    @Test
    void nothingIsEvictedInVainOrAgainstABudget(Cluster cluster, Namespace namespace) {
        var node = new FullNode(cluster, namespace, "[]");
        cluster.apply("""
            {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: polite}, value: 1000, preemptionPolicy: Never}""");
        // Admission knows the PriorityClass from a cache.
        eventually(() -> namespace.apply(with(Manifests.pod("polite", "gpu", 1), "priorityClassName: polite")));
        namespace.apply(urgent(Manifests.pod("hungry", "gpu", 1)).replace("{limits: {", "{limits: {cpu: 4000, "));
        namespace.awaitUnschedulable("hungry");
        Explained.await(namespace, "polite", "GPUsInUse");
        consistently(() -> assertThat(holds(cluster, namespace)).isEmpty());
        namespace.kubectl("delete", "pod", "polite");

        // Either of a GPU's two pods could go, but not both.
        namespace.kubectl("create", "pdb", "low", "--selector=app=low", "--min-available=3");
        namespace.waitFor("pdb/low", "--for=jsonpath={.status.disruptionsAllowed}=1");
        namespace.apply(urgent(Manifests.pod("urgent", "gpu", 1)));
        Explained.await(namespace, "urgent", "GPUsInUse");
        consistently(() -> assertThat(holds(cluster, namespace)).isEmpty());
        assertThat(node.running()).isEqualTo(node.firstPods());

        namespace.kubectl("patch", "pdb", "low", "--patch", "spec: {minAvailable: 2}");
        node.awaitPreemption("urgent");
    }

    @SideBySide
    @Test
    void amidAStreamOfSmallJobsAPodThatNeedsEveryGpuRuns(Cluster cluster, Namespace namespace, Node node) {
        // Pods that stay keep both GPUs cut until the hold is there, so that the pod cannot run by luck.
        Set<String> first = onePodOnEachGpu(cluster, node, namespace).keySet();
        namespace.apply("""
            apiVersion: batch/v1
            kind: Job
            metadata: {name: stream}
            spec:
              completions: 10000
              parallelism: 3
              template:
                spec:
                  restartPolicy: Never
                  containers:
                    - name: main
                      image: localhost/workload:1
                      command: [sleep, "3"]
                      resources: {limits: {gpu.deckhouse.io/gpu-1g10gb: 1}}
            """);
        namespace.run("large", "gpu", 2);
        namespace.awaitUnschedulable("large");
        eventually(() -> assertThat(
                        namespace.get("job", "stream").at("/status/succeeded").asInt(0))
                .isPositive());
        assertThat(holds(cluster, namespace)).isEmpty();

        // As if it had waited for an hour.
        namespace.kubectl(
                "patch",
                "pod",
                "large",
                "--subresource=status",
                "--patch",
                "status: {conditions: [{type: PodScheduled, lastTransitionTime: '%s'}]}"
                        .formatted(Instant.now().minusSeconds(3600)));
        Explained.await(namespace, "large", "GPUsBeingFreed");
        eventually(() -> assertThat(namespace.list("events", "--field-selector=reason=GPUsHeld"))
                .isNotEmpty());
        assertThat(cluster.kubectl("get", "gpuholds").lines())
                .anyMatch(line ->
                        line.matches(".* %s +large +Starvation +%s .*".formatted(namespace.name(), node.name())));
        assertThat(awaitGpus(namespace, 2).keySet()).isEqualTo(first);
        namespace.kubectl("delete", "deployment", "first", "second");

        namespace.awaitRunning("large");
        assertThat(namespace.get("job", "stream").at("/status/failed").asInt(0)).isZero();
        eventually(() -> assertThat(holds(cluster, namespace)).isEmpty());
    }

    @SideBySide
    @Test
    void smallPodsOnTwoGpusEndOnOneOnlyIfTheyAreMovable(Cluster cluster, Node node, Namespace namespace) {
        Map<String, String> before = onePodOnEachGpu(cluster, node, namespace);
        namespace.run("whole", "gpu", 1);
        Explained.await(namespace, "whole", "GPUsFragmented");
        consistently(() -> assertThat(holds(cluster, namespace)).isEmpty());
        assertThat(awaitGpus(namespace, 2)).isEqualTo(before);

        namespace.kubectl("annotate", "pods", "--selector=role=filler", "gpu.deckhouse.io/movable=true");
        namespace.awaitRunning("whole");

        Map<String, String> after = awaitGpus(namespace, 2);
        assertThat(Set.copyOf(after.values())).hasSize(1);
        assertThat(before.keySet().stream().filter(pod -> !after.containsKey(pod)))
                .singleElement()
                .satisfies(moved ->
                        eventually(() -> assertThat(reasons(namespace, moved)).contains("Moved")));
    }

    private static Map<String, String> onePodOnEachGpu(Cluster cluster, Node node, Namespace namespace) {
        new Slices(cluster, node.name()).awaitIdle();
        namespace.apply(deployment("first", 1, "gpu-1g10gb", "[]"));
        awaitGpus(namespace, 1);
        // These take the rest of the first GPU.
        namespace.apply(Manifests.pod("wedge", "gpu-1g10gb", 6));
        namespace.awaitRunning("wedge");
        namespace.apply(deployment("second", 1, "gpu-1g10gb", "[]"));
        Map<String, String> gpus = awaitGpus(namespace, 2);
        assertThat(gpus.values()).doesNotHaveDuplicates();
        namespace.kubectl("delete", "pod", "wedge");
        return gpus;
    }

    private static List<String> reasons(Namespace namespace, String pod) {
        return Explained.events(namespace, pod).stream()
                .map(event -> event.path("reason").asString())
                .toList();
    }
}
