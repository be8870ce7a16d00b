package io.kerf.e2e;

import static io.kerf.e2e.harness.Waiting.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import io.kerf.e2e.harness.Cluster;
import io.kerf.e2e.harness.Manifests;
import io.kerf.e2e.harness.Namespace;
import io.kerf.e2e.harness.OnCluster;
import io.kerf.e2e.harness.Prometheus;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

/** An idle and a busy pod with half of a time-sliced GPU each. One run serves reclaiming and the GPU-hours, since both take time. */
@OnCluster(value = OnCluster.CONTROL_PLANE, node = "--gpus t4:1")
@Order(1)
class ReclaimIT {
    private static final String CLASS = "reclaimed";
    private static final double SHARE = 0.5;

    @Test
    void theIdlePodGoesOnceItIsMeasuredAndBothAreAccountedFor(Cluster cluster, Namespace idle) {
        Namespace busy = idle.sibling();
        try (var prometheus = new Prometheus(cluster)) {
            expose(idle);
            cluster.exec("gpusim", "fail", "DeviceGetProcessUtilization", "UNKNOWN");
            cluster.apply(Manifests.gpuClass(
                    CLASS,
                    "{names: [%s-0000-18-00-0], offers: [TimeSlicing], reclaim: {idleFor: 30s, notice: 10s}}"
                            .formatted(cluster.nodeName())));
            cluster.awaitDeviceClass(CLASS + "-ts-percent");
            eventually(() -> assertThat(prometheus.query("kerf_gpu_ready")).isNotEmpty());
            Instant began = Instant.now();
            idle.apply(pod("--alloc, '1024'"));
            // Alone on the GPU, the busy pod would be measured by the GPU's own readings while it starts.
            idle.awaitRunning("work");
            busy.apply(pod("--alloc, '1024', --busy, '60'"));
            busy.awaitRunning("work");
            JsonNode idlePod = idle.get("pod", "work");

            // The class says so after a minute, which is longer than idleFor and the notice together.
            eventually(() ->
                    assertThat(reclaiming(cluster).path("message").asString()).contains("for want of readings: 2"));
            assertThat(events(idle)).isEmpty();
            assertThat(idle.get("pod", "work").at("/metadata/deletionTimestamp").isMissingNode())
                    .isTrue();

            cluster.exec("gpusim", "clear");
            eventually(() -> assertThat(idle.names("pods")).doesNotContain("work"));
            Instant gone = Instant.now();
            eventually(() -> assertThat(events(idle))
                    .map(event -> event.path("reason").asString())
                    .containsSubsequence("GPUIdle", "GPUReclaimed"));
            JsonNode busyPod = busy.get("pod", "work");
            assertThat(busyPod.at("/metadata/deletionTimestamp").isMissingNode())
                    .isTrue();
            assertThat(events(busy)).isEmpty();
            eventually(() -> assertThat(prometheus.query("kerf_reclaimed_pods_total{class=\"%s\"}".formatted(CLASS)))
                    .map(Prometheus.Sample::value)
                    .containsExactly(1.0));

            Instant evicted = time(events(idle).getLast().path("firstTimestamp"));
            double unseen = secondsUnseen(prometheus, began);
            eventually(() -> {
                JsonNode usage = cluster.kubectl(
                                "kerf", "usage", "--since=" + began, "--until=" + gone, "--output=json")
                        .json();
                checkHeld(row(usage, idle), idlePod, evicted, gone, unseen);
                checkHeld(row(usage, busy), busyPod, gone, gone, unseen);
                checkUsed(row(usage, idle), 0, unseen);
                checkUsed(row(usage, busy), 0.6, unseen);
            });
        } finally {
            busy.delete();
        }
    }

    /** On a busy machine a scrape can miss its one second, and what Prometheus has not seen is not accounted for. */
    private static double secondsUnseen(Prometheus prometheus, Instant since) {
        String scrapes = "up{job=\"kerf-node\"}[%ds]"
                .formatted(Duration.between(since, Instant.now()).toSeconds());
        return prometheus.query("count_over_time(%1$s) - sum_over_time(%1$s)".formatted(scrapes)).stream()
                .mapToDouble(Prometheus.Sample::value)
                .sum();
    }

    /** The node prepares a device between the pod's binding and its start, and the API's times are in whole seconds. */
    private static void checkHeld(JsonNode row, JsonNode pod, Instant stillHeld, Instant ended, double unseen) {
        Instant bound = time(condition(pod, "PodScheduled").path("lastTransitionTime"));
        Instant started = time(pod.at("/status/containerStatuses/0/state/running/startedAt"));
        assertThat(row.path("heldGpuHours").asDouble() * 3600 / SHARE)
                .as("seconds held in %s", row)
                .isBetween(
                        0.95 * (double) Duration.between(started, stillHeld).toSeconds() - unseen,
                        1.05 * (double) Duration.between(bound, ended).toSeconds());
    }

    /** The outage is unmeasured, and not taken for time unused. */
    private static void checkUsed(JsonNode row, double activity, double unseen) {
        double unmeasured = row.path("unmeasuredGpuHours").asDouble();
        double hoursMeasured = (row.path("heldGpuHours").asDouble() - unmeasured) / SHARE;
        assertThat(unmeasured * 3600 / SHARE)
                .as("seconds unmeasured in %s", row)
                .isGreaterThan(0.95 * 60 - unseen);
        assertThat(row.path("usedGpuHours").asDouble() / hoursMeasured).isCloseTo(activity, withinPercentage(5));
    }

    private static JsonNode row(JsonNode usage, Namespace namespace) {
        List<JsonNode> rows = usage.path("items")
                .valueStream()
                .filter(row -> row.path("name").asString().equals(namespace.name()))
                .toList();
        assertThat(rows).as("%s in %s", namespace.name(), usage).hasSize(1);
        return rows.getFirst();
    }

    /** The API server's proxy reaches only pods, so one in the node's network stands for Prometheus. */
    private static void expose(Namespace namespace) {
        namespace.apply("""
            apiVersion: v1
            kind: Pod
            metadata: {name: prometheus, labels: {app: prometheus}}
            spec:
              hostNetwork: true
              containers: [{name: main, image: localhost/workload:1, command: [sh, -c, 'trap exit TERM; sleep inf & wait']}]
            ---
            apiVersion: v1
            kind: Service
            metadata: {name: prometheus-operated}
            spec: {clusterIP: None, selector: {app: prometheus}, ports: [{name: web, port: %d}]}
            """.formatted(Prometheus.PORT));
    }

    private static String pod(String probeOptions) {
        return """
            apiVersion: v1
            kind: Pod
            metadata: {name: work}
            spec:
              terminationGracePeriodSeconds: 1
              containers:
                - name: main
                  image: localhost/workload:1
                  command: [cuda-probe, %s, --hold, forever]
                  resources: {limits: {gpu.deckhouse.io/%s-ts-percent: 50}}
            """.formatted(probeOptions, CLASS);
    }

    /** Those of reclaiming, the oldest first. */
    private static List<JsonNode> events(Namespace namespace) {
        return namespace.list("events").stream()
                .filter(event -> event.path("reason").asString().matches("GPUIdle|GPUReclaim.*"))
                .sorted(Comparator.comparing(event -> time(event.path("firstTimestamp"))))
                .toList();
    }

    private static JsonNode reclaiming(Cluster cluster) {
        return condition(cluster.get("gpuclass", CLASS), "Reclaiming");
    }

    private static JsonNode condition(JsonNode object, String type) {
        return object.at("/status/conditions")
                .valueStream()
                .filter(condition -> condition.path("type").asString().equals(type))
                .findFirst()
                .orElseThrow(() -> new AssertionError("no condition %s in %s".formatted(type, object)));
    }

    private static Instant time(JsonNode text) {
        return Instant.parse(text.asString());
    }
}
