package io.kerf.e2e;

import static io.kerf.e2e.harness.Manifests.gpuClass;
import static io.kerf.e2e.harness.Manifests.pod;
import static io.kerf.e2e.harness.Manifests.probe;
import static io.kerf.e2e.harness.Waiting.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.fail;
import static org.awaitility.Awaitility.await;

import io.kerf.e2e.harness.Cluster;
import io.kerf.e2e.harness.Hardware;
import io.kerf.e2e.harness.Namespace;
import io.kerf.e2e.harness.Node;
import io.kerf.e2e.harness.OnCluster;
import io.kerf.e2e.harness.SideBySide;
import io.kerf.e2e.harness.Slices;
import io.kerf.e2e.harness.SlowVolumes;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Shares of GPUs and partitions, as the process in each container finds them. */
@OnCluster(SideBySide.CLUSTER)
class SharingIT {
    private static final List<String> SIX_PODS = List.of("a", "b", "c", "d", "e", "f");

    private final List<Namespace> others = new ArrayList<>();

    @BeforeAll
    static void offerShares(Cluster cluster) {
        cluster.apply(gpuClass("shared", "{offers: [Whole, MIG, MPS, TimeSlicing]}"));
        cluster.awaitDeviceClass("shared-1g10gb-ts-percent");
    }

    @AfterEach
    void deleteOtherNamespaces() {
        others.forEach(Namespace::delete);
    }

    @SideBySide
    @ParameterizedTest
    @CsvSource({
        "shared-mps-percent, mps, 81559",
        "shared-2g20gb-mps-percent, mps, 20096",
        "shared-ts-percent, ts, 0",
        "shared-2g20gb-ts-percent, ts, 0"
    })
    void fiftyThirtyAndTwentyShareOneDeviceAndTenMoreGoElsewhere(
            String resource, String strategy, long memoryMiB, Node node, Namespace namespace, Hardware hardware) {
        others.add(namespace.sibling());
        // An MPS device serves one namespace.
        Namespace other = strategy.equals("mps") ? namespace : others.getFirst();
        // One by one, since pods that come together are scheduled in any order.
        namespace.apply(probe("fifty", resource, 50, strategy + ":50"));
        String device = namespace.probed("fifty").get("device");
        other.apply(probe("thirty", resource, 30, strategy + ":30"));
        Map<String, String> thirty = other.probed("thirty");
        assertThat(thirty).containsEntry("device", device);
        namespace.apply(probe("twenty", resource, 20, strategy + ":20"));
        assertThat(namespace.probed("twenty")).containsEntry("device", device);
        namespace.apply(probe("ten", resource, 10, strategy + ":10"));
        assertThat(namespace.probed("ten").get("device")).isNotEqualTo(device);
        if (strategy.equals("mps")) {
            assertThat(thirty)
                    .containsEntry("threads", "30")
                    .containsEntry("memory-limit", Long.toString(memoryMiB * 30 / 100));
            assertThat(hardware.mpsDaemons()).hasSize(2);
        }

        namespace.kubectl("delete", "pods", "--all", "--wait=false");
        other.kubectl("delete", "pods", "--all", "--wait=false");
        namespace.apply(probe("both-cards", "gpu", 2, "exclusive"));
        assertThat(namespace.probed("both-cards")).containsEntry("mps", "no");
        hardware.awaitUntouched();
        assertThat(node.exec("find", "/run/kerf", "-name", "*0000-*").lines()).isEmpty();
        assertThat(node.exec("cat", "/proc/self/mountinfo").out()).doesNotContain("0000-");
    }

    @SideBySide
    @Test
    void theExamplesGetTheLimitsThatTheyState(Namespace namespace) {
        namespace.applyExample("mps-share");
        namespace.applyExample("mps-claim-template");

        assertThat(namespace.probed("mps-share")).containsEntry("threads", "30");
        assertThat(namespace.probed("mps-claim-template"))
                .containsEntry("threads", "25")
                .containsEntry("memory-limit", "4096");
    }

    @SideBySide
    @Test
    void aClaimCannotRaiseItsLimitsAboveItsShareOrItsClass(Cluster cluster, Namespace namespace) {
        cluster.apply(gpuClass(
                "capped", "{sharing: {strategy: MPS, percent: 40, mps: {defaultActiveThreadPercentage: 10}}}"));
        String greedy =
                "{strategy: MPS, mpsConfig: {defaultActiveThreadPercentage: 90, defaultPinnedDeviceMemoryLimit: 70Gi}}";

        assertThat(namespace
                        .apply(claimed("by-share", "shared-mps-percent", 20, greedy))
                        .warnings())
                .anyMatch(warning -> warning.contains("20 percent of the threads, not 90"));
        namespace.apply(claimed("by-class", "capped", 40, greedy));

        assertThat(namespace.probed("by-share")).containsEntry("threads", "20").containsEntry("memory-limit", "16311");
        assertThat(namespace.probed("by-class")).containsEntry("threads", "10").containsEntry("memory-limit", "32623");
    }

    @SideBySide
    @Test
    void aTimeSliceIntervalLastsAsLongAsItsShares(Namespace namespace, Hardware hardware) {
        namespace.apply(claimed(
                "long", "shared-ts-percent", 50, "{strategy: TimeSlicing, timeSlicingConfig: {interval: Long}}"));
        namespace.probed("long");
        assertThat(hardware.timeSlices()).containsExactlyInAnyOrder("Default", "Long");

        namespace.kubectl("delete", "pod", "long");
        hardware.awaitUntouched();
    }

    @SideBySide
    @Test
    void podsOfOtherUsersAndWithTheirOwnShmShareAGpuAcrossARestartOfKerf(
            Cluster cluster, Node node, Namespace namespace, Hardware hardware) {
        namespace.apply(probe("root", "shared-mps-percent", 50, "mps:50"));
        String device = namespace.probed("root").get("device");
        var daemons = hardware.mpsDaemons();

        cluster.kerf()
                .kubectl(
                        "delete",
                        "pods",
                        "--selector=app.kubernetes.io/name=kerf-node",
                        "--field-selector=spec.nodeName=" + node.name());
        assertThat(namespace
                        .apply(probe("notebook", "shared-mps-percent", 20, "mps:20") + """
                          volumeMounts: [{name: shm, mountPath: /dev/shm}]
                      securityContext: {runAsUser: 1000}
                      volumes: [{name: shm, emptyDir: {medium: Memory}}]
                    """)
                        .warnings())
                .anyMatch(warning -> warning.contains("/dev/shm"));

        assertThat(namespace.probed("notebook")).containsEntry("device", device).containsEntry("mps", "yes");
        assertThat(hardware.mpsDaemons()).isEqualTo(daemons);
    }

    /** The scheduler first puts both on one GPU, and the later one is refused and placed again. */
    @SideBySide
    @Test
    void thePodsOwnSharesOfTwoStrategiesEndOnTwoGpus(Namespace namespace) {
        namespace.apply(probe("two", "shared-mps-percent", 50, "mps:50") + """
                - name: second
                  image: localhost/workload:1
                  command: [cuda-probe, --show, --expect, "ts:50", --hold, forever]
                  resources: {limits: {gpu.deckhouse.io/shared-ts-percent: 50}}
                  volumeMounts: [{name: shm, mountPath: /dev/shm}]
              volumes: [{name: shm, emptyDir: {medium: Memory}}]
            """);

        String first = namespace.probed("two").get("device");
        eventually(() ->
                assertThat(namespace.logs("two", "second")).contains("device=").doesNotContain(first));
    }

    @SideBySide
    @Test
    void whatCannotWorkIsRefusedWithTheReason(Namespace namespace) {
        assertThat(namespace.tryApply(pod("p", "shared-mps-percent", 0)).refusal())
                .contains("must be 1 to 100");
        assertThat(namespace.tryApply(pod("p", "shared-ts-percent", 101)).refusal())
                .contains("must be 1 to 100");
        assertThat(namespace
                        .tryApply(claimed("p", "shared-ts-percent", 10, "{strategy: MPS}"))
                        .refusal())
                .contains("a device has one strategy");
        assertThat(namespace
                        .tryApply(pod("q", "shared-mps-percent", "10, gpu.deckhouse.io/shared-1g10gb-mps-percent: 10"))
                        .refusal())
                .contains("one MPS daemon");
        assertThat(namespace
                        .tryApply(claimed("r", "shared-mps-percent", "10, mpsClients: 49", "{strategy: MPS}"))
                        .refusal())
                .contains("clients that MPS serves", "1 to 48");
    }

    @SideBySide
    @Test
    void aPartitionTakesAsManySharesAsMpsServesClients(Namespace namespace) {
        for (String pod : SIX_PODS) {
            namespace.apply(smallestShare(pod));
            namespace.probed(pod);
        }

        assertThat(sharesOfEachDevice(namespace)).containsExactlyInAnyOrder(5L, 1L);
    }

    /** The first shares of a burst may go to several devices, before the controller knows of any. */
    @SideBySide
    @Test
    void aPartitionTakesNoMoreSharesInABurst(Namespace namespace) {
        namespace.apply(SIX_PODS.stream().map(SharingIT::smallestShare).collect(Collectors.joining("---\n")));

        assertThat(sharesOfEachDevice(namespace)).allMatch(shares -> shares <= 5);
    }

    private static String smallestShare(String pod) {
        return probe(pod, "shared-1g10gb-mps-percent", 1, "mps:1");
    }

    private static Collection<Long> sharesOfEachDevice(Namespace namespace) {
        return SIX_PODS.stream()
                .collect(Collectors.groupingBy(pod -> namespace.probed(pod).get("device"), Collectors.counting()))
                .values();
    }

    /** A controller that is slow leaves the condition, and may back off from the namespace, so it gets several tries. */
    @SideBySide
    @Test
    void aFirstShareIsStoredWithoutItsBindingCondition(Namespace namespace) {
        for (int i = 0; i < 12; i++) {
            Namespace own = namespace.sibling();
            others.add(own);
            own.apply(probe("first", "shared-1g10gb-ts-percent", 60, "ts:60"));
            own.probed("first");
            if (!own.list("resourceclaims")
                    .getFirst()
                    .at("/status/allocation")
                    .toString()
                    .contains("ShareGranted")) {
                return;
            }
        }
        fail("twelve first shares have all kept their binding condition");
    }

    @SideBySide
    @Test
    void aPodWithTwoClaimsWaitsOnTheirBindingConditions(Cluster cluster, Node node, Namespace namespace) {
        // A device that is still open for the last test's shares has none.
        new Slices(cluster, node.name()).awaitIdle();
        namespace.apply(claimed("two", "shared-ts-percent", 60, "{strategy: TimeSlicing}")
                .replace("resourceClaims: [", "resourceClaims: [{name: other, resourceClaimTemplateName: two}, "));

        namespace.probed("two");
        // The grant stays when the device's identity is written beside it.
        eventually(() -> assertThat(namespace.list("resourceclaims")).hasSize(2).allSatisfy(claim -> {
            assertThat(claim.at("/status/allocation").toString()).contains("ShareGranted");
            assertThat(claim.at("/status/devices/0/conditions").toString()).contains("ShareGranted");
            assertThat(claim.at("/status/devices/0/data/uuid").asString("")).startsWith("GPU-");
        }));
    }

    /** The scheduler keeps an allocation to itself while the pod waits for a volume, and only names the node. */
    @SideBySide
    @Test
    void aFirstShareYieldsToAPodThatWaitsForItsVolume(Cluster cluster, Namespace namespace) {
        try (var volumes = new SlowVolumes(cluster, namespace, Duration.ofSeconds(1))) {
            namespace.apply(jobWithAVolume(volumes));
            eventually(() -> assertThat(volumes.provision()).isOne());
            namespace.apply(probe("share", "shared-ts-percent", 50, "ts:50"));
            eventually(() -> assertThat(namespace.list("resourceclaims"))
                    .anyMatch(claim -> claim.at("/status/allocation").toString().contains("ShareGranted")));
            await().during(Duration.ofSeconds(3))
                    .pollInSameThread()
                    .until(() -> namespace.list("resourceclaims").stream()
                            .allMatch(claim -> claim.at("/status/devices").isEmpty()));
            eventually(() -> assertThat(volumes.provision()).isZero());

            namespace.waitFor("job/late", "--for=condition=Complete");
            namespace.probed("share");
            assertThat(namespace.kubectl("events").out()).doesNotContain("evicting the pod");
        }
    }

    /** Without a gate, 1.34 does not even name the node. */
    @SideBySide
    @Test
    void aPodThatSlipsPastTheShareGateIsRefusedByTheNodeAndEvictedAtNoCostToItsJob(
            Cluster cluster, Namespace namespace) {
        try (var volumes = new SlowVolumes(cluster, namespace, Duration.ofSeconds(1))) {
            namespace.apply(jobWithAVolume(volumes));
            eventually(() -> assertThat(volumes.provision()).isOne());
            namespace.kubectl(
                    "patch",
                    "pod",
                    namespace.names("pods").getFirst(),
                    "--subresource=status",
                    "--type=merge",
                    "--patch={\"status\": {\"nominatedNodeName\": null}}");
            namespace.apply(probe("share", "shared-ts-percent", 50, "ts:50"));
            namespace.probed("share");
            eventually(() -> assertThat(volumes.provision()).isZero());

            eventually(
                    () -> assertThat(namespace.kubectl("events").out()).contains("DeviceConflict", "evicting the pod"));
            namespace.kubectl("delete", "pod", "share");
            namespace.waitFor("job/late", "--for=condition=Complete");
        }
    }

    private static String jobWithAVolume(SlowVolumes volumes) {
        return volumes.claim("data") + """
                ---
                apiVersion: batch/v1
                kind: Job
                metadata: {name: late}
                spec:
                  backoffLimit: 0
                  template:
                    spec:
                      restartPolicy: Never
                      volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]
                      containers:
                        - name: main
                          image: localhost/workload:1
                          command: [cuda-probe, --expect, exclusive]
                          resources: {limits: {gpu.deckhouse.io/gpu: 2}}
                """;
    }

    private static String claimed(String name, String deviceClass, Object percent, String sharing) {
        return """
            apiVersion: resource.k8s.io/v1
            kind: ResourceClaimTemplate
            metadata: {name: %1$s}
            spec:
              spec:
                devices:
                  requests:
                    - {name: gpu, exactly: {deviceClassName: %2$s, capacity: {requests: {sharePercent: %3$s}}}}
                  config:
                    - opaque:
                        driver: gpu.deckhouse.io
                        parameters: {apiVersion: resource.gpu.deckhouse.io/v1alpha1, kind: GpuConfig, sharing: %4$s}
            ---
            apiVersion: v1
            kind: Pod
            metadata: {name: %1$s}
            spec:
              resourceClaims: [{name: gpu, resourceClaimTemplateName: %1$s}]
              containers:
                - name: main
                  image: localhost/workload:1
                  command: [cuda-probe, --show, --hold, forever]
                  resources: {claims: [{name: gpu}]}
            """.formatted(name, deviceClass, percent, sharing);
    }
}
