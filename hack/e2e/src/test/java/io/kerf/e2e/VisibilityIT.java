package io.kerf.e2e;

import static io.kerf.e2e.harness.Waiting.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.e2e.harness.Cluster;
import io.kerf.e2e.harness.Explained;
import io.kerf.e2e.harness.Hardware;
import io.kerf.e2e.harness.Manifests;
import io.kerf.e2e.harness.Namespace;
import io.kerf.e2e.harness.OnCluster;
import io.kerf.e2e.harness.VisibilityClient;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** What kubectl and the controller's metrics show of who has which GPU. */
@OnCluster
class VisibilityIT {
    @Test
    void kubectlShowsWhatIsCutWhatIsFreeAndWhyAPodWaits(Cluster cluster, Namespace namespace, Hardware hardware) {
        namespace.apply(Manifests.podWithClaim("half", "{deviceClassName: gpu-3g40gb}"));
        String uuid = namespace.listing("half").partitions().getFirst().uuid();
        namespace.run("both", "gpu", 2);

        assertThat(Explained.await(namespace, "both", "GPUsInUse").message())
                .contains("2 of gpu.deckhouse.io/gpu", "no node has more than 1 free")
                .doesNotContain("half");
        eventually(() -> assertThat(
                        cluster.kubectl("get", "physicalgpus", "-o", "wide").lines())
                .anySatisfy(gpu -> assertThat(gpu)
                        .contains(
                                "|...|...|...|...|3g.40gb========|",
                                namespace.name() + "(1)",
                                namespace.name() + "/half")));
        eventually(() -> assertThat(cluster.kubectl("get", "gpuclass", "gpu").out())
                .contains("gpu=1,gpu-1g10gb=11,", "gpu-3g40gb=3,"));
        eventually(() -> assertThat(namespace
                        .get("resourceclaim", "half")
                        .at("/status/devices/0/data/uuid")
                        .asString(""))
                .isEqualTo(uuid));
        assertTheApiSaysTheSame(cluster, namespace);

        eventually(() -> assertThat(controllerMetrics(cluster))
                .containsOnlyOnce(
                        "kerf_controller_leader 1.0",
                        "kerf_waiting_pods{reason=\"GPUsInUse\"} 1.0",
                        "kerf_class_free{class=\"gpu\",resource=\"gpu.deckhouse.io/gpu-1g10gb\"} 11.0"));

        cluster.kubectl("cordon", "node-1");
        try {
            awaitFree(cluster, "gpu=0,gpu-1g10gb=0,");
        } finally {
            cluster.kubectl("uncordon", "node-1");
        }
        awaitFree(cluster, "gpu=1,gpu-1g10gb=11,");

        namespace.kubectl("delete", "pod", "half");
        assertThat(namespace.listing("both").gpus()).containsExactlyInAnyOrderElementsOf(hardware.gpus());
    }

    @Test
    void eachShareIsIdentified(Cluster cluster, Namespace namespace) {
        cluster.apply(Manifests.gpuClass("shared", "{offers: [MIG, TimeSlicing]}"));
        cluster.awaitDeviceClass("shared-1g10gb-ts-percent");
        for (String pod : List.of("first", "second")) {
            namespace.apply(Manifests.podWithClaim(
                    pod, "{deviceClassName: shared-1g10gb-ts-percent, capacity: {requests: {sharePercent: 30}}}"));
            String uuid = namespace.listing(pod).partitions().getFirst().uuid();

            eventually(() -> assertThat(namespace.get("resourceclaim", pod).at("/status/devices"))
                    .singleElement()
                    .satisfies(device ->
                            assertThat(device.at("/data/uuid").asString("")).isEqualTo(uuid)));
        }
        eventually(() ->
                assertThat(cluster.kubectl("get", "physicalgpus").out()).contains("|1g~|", namespace.name() + "(2)"));
    }

    @Test
    void aBurstOfPodsCostsTheClassFewWrites(Cluster cluster, Namespace namespace) {
        awaitFree(cluster, "gpu-1g10gb=14,");
        long before = statusWrites(cluster);

        namespace.apply(IntStream.range(0, 14)
                .mapToObj(i -> Manifests.pod("pod-" + i, "gpu-1g10gb", 1))
                .collect(Collectors.joining("---\n")));
        awaitFree(cluster, "gpu-1g10gb=0,");

        System.out.println("Status writes for 14 pods: " + (statusWrites(cluster) - before));
        assertThat(statusWrites(cluster) - before).isBetween(1L, 7L);
        // A pod that is deleted while it starts misses the signal, and takes its whole grace period.
        namespace.waitFor("pods", "--all", "--for=condition=Ready");
    }

    private static void assertTheApiSaysTheSame(Cluster cluster, Namespace namespace) {
        var api = new VisibilityClient(namespace);
        List<String> templates = namespace.names("resourceclaimtemplates");

        eventually(() -> assertThat(
                        api.get("podexplanations/both").path("message").asString())
                .isEqualTo(Explained.await(namespace, "both", "GPUsInUse").message()));
        eventually(() -> assertThat(
                        api.free("gpu.deckhouse.io/gpu-1g10gb").path("largest").asString())
                .isEqualTo("11"));
        eventually(() -> assertThat(api.review(Manifests.pod("next", "gpu-1g10gb", 11))
                        .path("state")
                        .asString())
                .isEqualTo("Fits"));
        assertThat(api.review(Manifests.pod("next", "gpu-1g10gb", 12))
                        .path("state")
                        .asString())
                .isEqualTo("Waits");
        assertThat(namespace.tryApply(Manifests.pod("typo", "gpu-1g11gb", 1)).refusal())
                .contains(api.review(Manifests.pod("typo", "gpu-1g11gb", 1))
                        .path("message")
                        .asString());
        assertThat(namespace.names("resourceclaimtemplates")).isEqualTo(templates);
        assertThat(cluster.kubectl("get", "gpunodes", "-o", "json").out())
                .contains("3g.40gb========", namespace.name());
    }

    private static void awaitFree(Cluster cluster, String count) {
        eventually(() -> assertThat(
                        cluster.get("gpuclass", "gpu").at("/status/free").asString(""))
                .contains(count));
    }

    private static long statusWrites(Cluster cluster) {
        return cluster.kubectl("get", "--raw", "/metrics").lines().stream()
                .filter(line ->
                        line.matches("apiserver_request_total\\{.*resource=\"gpuclasses\".*subresource=\"status\".*"))
                .mapToLong(line -> Long.parseLong(line.substring(line.lastIndexOf(' ') + 1)))
                .sum();
    }

    private static List<String> controllerMetrics(Cluster cluster) {
        return cluster.kerf().names("pods", "--selector=app.kubernetes.io/name=kerf-controller").stream()
                .map("/api/v1/namespaces/kerf/pods/%s:9400/proxy/metrics"::formatted)
                .flatMap(path -> cluster.kubectl("get", "--raw", path).lines().stream())
                .toList();
    }
}
