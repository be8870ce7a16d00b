package io.kerf.e2e.harness;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import tools.jackson.databind.JsonNode;

/**
 * A seeded stream of short Jobs of every kind, some of which wait for a volume. Each tells the simulator what it was
 * promised, and fails if its hardware has a conflicting user or more than 100 percent.
 */
public final class Jobs implements AutoCloseable {
    /** The Jobs compete for the node's first so many GPUs. */
    public static final int GPUS = 4;

    /** An eviction is retried, and any other failure fails the Job. */
    public static final String ONLY_EVICTIONS_PASS = "{action: Ignore, onPodConditions: [{type: DisruptionTarget}]}";

    /** Only the simulator's verdict of a violation fails the Job. */
    public static final String ONLY_VIOLATIONS_FAIL =
            "{action: FailJob, onExitCodes: {operator: In, values: [3]}}, " + ONLY_EVICTIONS_PASS;

    private final Namespace namespace;
    private final Random random;
    private final String failureRules;
    private final SlowVolumes volumes;
    private int created;

    public Jobs(Cluster cluster, Namespace namespace, Random random, String failureRules) {
        this.namespace = namespace;
        this.random = random;
        this.failureRules = failureRules;
        volumes = new SlowVolumes(cluster, namespace, Duration.ofSeconds(6));
        List<String> gpus = cluster.names("physicalgpus").subList(0, GPUS);
        cluster.apply(Manifests.gpuClass("any", "{names: %s, offers: [Whole, MIG, MPS, TimeSlicing]}".formatted(gpus)));
        cluster.awaitDeviceClass("any-3g40gb-ts-percent");
    }

    public int created() {
        return created;
    }

    public void create(int count) {
        namespace.apply(
                IntStream.range(0, count).mapToObj(_ -> job("job-" + created++)).collect(Collectors.joining("---\n")));
    }

    /** Provisions the volumes that are due, and asserts that no Job has failed. */
    public int unfinished() {
        volumes.provision();
        List<JsonNode> jobs = namespace.list("jobs");
        for (JsonNode job : jobs) {
            assertThat(Kubectl.condition(job, "Failed").isMissingNode())
                    .withFailMessage(() -> job.at("/status")
                            + namespace
                                    .kubectl("logs", "--prefix", "-l", "job-name=" + Kubectl.nameOf(job))
                                    .out())
                    .isTrue();
        }
        return created
                - (int) jobs.stream()
                        .filter(job -> job.at("/status/succeeded").asInt(0) == 1)
                        .count();
    }

    /** After a reboot, the kubelet never starts a Job's container that it had only created, with or without a GPU. */
    public void replaceHalfStartedPods() {
        namespace.list("pods", "--field-selector=status.phase=Pending").stream()
                .filter(pod -> pod.at("/status/containerStatuses/0").has("containerID"))
                .forEach(pod ->
                        namespace.kubectl("delete", "pod", Kubectl.nameOf(pod), "--wait=false", "--ignore-not-found"));
    }

    public int evictions() {
        return namespace
                .list("events", "--field-selector=reason=DeviceConflict")
                .size();
    }

    private String job(String name) {
        int percent = 10 * (1 + random.nextInt(6));
        String partition = List.of("-1g10gb", "-1g10gb", "-2g20gb", "-3g40gb").get(random.nextInt(4));
        return switch (random.nextInt(10)) {
            case 0 -> job(name, "any", 1, "exclusive");
            case 1, 2, 3 -> job(name, "any" + partition, 1, "exclusive");
            case 4, 5 -> job(name, "any-mps-percent", percent, "mps:" + percent);
            case 6 -> job(name, "any" + partition + "-mps-percent", percent, "mps:" + percent);
            case 7, 8 -> job(name, "any-ts-percent", percent, "ts:" + percent);
            default -> job(name, "any" + partition + "-ts-percent", percent, "ts:" + percent);
        };
    }

    private String job(String name, String resource, int quantity, String promise) {
        boolean slow = random.nextInt(6) == 0;
        return (slow ? volumes.claim(name) + "---\n" : "")
                + """
            apiVersion: batch/v1
            kind: Job
            metadata: {name: %s}
            spec:
              backoffLimit: %d
              podFailurePolicy: {rules: [%s]}
              template:
                spec:
                  restartPolicy: Never
                  volumes: [%s]
                  containers:
                    - name: main
                      image: localhost/workload:1
                      command: [cuda-probe, --expect, "%s", --hold, "%d"]
                      resources: {limits: {gpu.deckhouse.io/%s: %d}}
            """.formatted(
                                name,
                                failureRules.equals(ONLY_EVICTIONS_PASS) ? 0 : 6,
                                failureRules,
                                slow ? "{name: data, persistentVolumeClaim: {claimName: %s}}".formatted(name) : "",
                                promise,
                                1 + random.nextInt(3),
                                resource,
                                quantity);
    }

    @Override
    public void close() {
        volumes.close();
    }
}
