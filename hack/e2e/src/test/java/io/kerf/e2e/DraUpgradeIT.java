package io.kerf.e2e;

import static io.kerf.e2e.harness.Manifests.gpuClass;
import static io.kerf.e2e.harness.Manifests.probe;
import static io.kerf.e2e.harness.Waiting.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.e2e.harness.Cluster;
import io.kerf.e2e.harness.Kubectl;
import io.kerf.e2e.harness.Manifests;
import io.kerf.e2e.harness.Namespace;
import io.kerf.e2e.harness.OnCluster;
import java.util.List;
import org.junit.jupiter.api.condition.EnabledIf;

@EnabledIf(value = UpgradeFromLastRelease.POSSIBLE, disabledReason = "the history lacks the last release")
@OnCluster(value = "--gpus h100:8,metax:1,mi300x:1 --released -- --set controller.replicas=1", last = true)
class DraUpgradeIT extends UpgradeFromLastRelease {
    /** The H100s and MetaX's, but not the MI300X. */
    private static final int GPUS_OF_DEFAULT_CLASS = 9;

    @Override
    String layout() {
        return "3g.40gb: 2";
    }

    @Override
    List<Workload> offer(Cluster cluster, List<String> gpus) {
        cluster.apply(String.join(
                "---\n",
                gpuClass("layout", "{names: [%s], offers: [MIG]}".formatted(gpus.get(0))),
                gpuClass("cut", "{names: [%s], offers: [MIG]}".formatted(gpus.get(1))),
                gpuClass("whole", "{names: [%s], offers: [Whole]}".formatted(gpus.get(2))),
                gpuClass("mps", "{names: [%s], offers: [MPS]}".formatted(gpus.get(3))),
                gpuClass("sliced", "{names: [%s], offers: [TimeSlicing]}".formatted(gpus.get(4))),
                gpuClass("vm", "{names: [%s], offers: [Whole, VFIO]}".formatted(gpus.get(5)))));
        List.of("layout-3g40gb", "cut-1g10gb", "whole", "mps-mps-percent", "sliced-ts-percent", "vm")
                .forEach(cluster::awaitDeviceClass);
        return List.of(
                Workload.cuda("mig", true, pod -> probe(pod, "cut-1g10gb", 1, "exclusive"), "device=MIG-"),
                Workload.cuda("layout", true, pod -> probe(pod, "layout-3g40gb", 1, "exclusive"), "device=MIG-"),
                Workload.cuda("whole", false, pod -> probe(pod, "whole", 1, "exclusive"), "device=GPU-"),
                Workload.cuda("mps", true, pod -> probe(pod, "mps-mps-percent", 40, "mps:40"), "threads=40"),
                Workload.cuda("sliced", true, pod -> probe(pod, "sliced-ts-percent", 40, "ts:40"), "device=GPU-"),
                new Workload("vfio", false, DraUpgradeIT::passedThrough, "ls /dev/vfio", "vfio"));
    }

    @Override
    void assertWithheld(Cluster cluster, List<String> gpus) {
        List<String> devices = cluster.list("resourceslices").stream()
                .flatMap(slice -> slice.at("/spec/devices").valueStream())
                .map(device -> device.path("name").asString())
                .toList();
        assertThat(cluster.names("physicalgpus"))
                .filteredOn(gpu -> devices.stream().noneMatch(device -> device.contains(gpu.replace("node-1", ""))))
                .isEqualTo(gpus);
    }

    /** Its class gpu spans all vendors, so it must know nothing of the MI300X. */
    @Override
    void assertReleased(Cluster cluster) {
        awaitAmdGpus(cluster, 0);
    }

    /** The class gpu keeps the vendors that it served, and its DeviceClass lets in no other. */
    @Override
    void assertUpgraded(Cluster cluster, boolean hasNewValues) {
        eventually(() -> assertThat(cluster.kerf()
                        .get("configmap", "kerf-earlier-vendors")
                        .at("/data/vendors")
                        .asString(""))
                .isEqualTo("metax,nvidia"));
        assertThat(cluster.get("deviceclass", "gpu")
                        .at("/spec/selectors/0/cel/expression")
                        .asString())
                .endsWith(".vendor in [\"metax\",\"nvidia\"]");
        awaitAmdGpus(cluster, hasNewValues ? 1 : 0);
        if (hasNewValues) {
            cluster.awaitDeviceClass("amd");
        }
        assertThat(cluster.names("gpuclasses")).doesNotContain("metax");
    }

    @Override
    void aroundRollback(Cluster cluster, Namespace namespace, Runnable rollBack) {
        Namespace team = namespace.sibling();
        team.apply(Manifests.gpuQuota("team", "{memory: 0}"));
        team.waitFor("gpuquota/team", "--for=condition=Ready");
        // It fits no node, so that no GPU changes during the rollback.
        team.apply(Manifests.pod("gated", "cut-1g10gb", "1, cpu: 1000"));
        eventually(() -> assertThat(
                        team.get("gpuquota", "team").at("/status/waitingPods").asInt(0))
                .isEqualTo(1));

        rollBack.run();

        team.awaitUnschedulable("gated");
        assertThat(Kubectl.condition(team.get("gpuquota", "team"), "Ready")
                        .path("reason")
                        .asString())
                .isEqualTo("NotEnforced");
        team.delete();
    }

    private static void awaitAmdGpus(Cluster cluster, int count) {
        eventually(() -> {
            assertThat(cluster.names("physicalgpus")).hasSize(GPUS_OF_DEFAULT_CLASS + count);
            assertThat(cluster.list("resourceslices"))
                    .flatMap(slice -> slice.at("/spec/devices").valueStream().toList())
                    .map(device -> device.at("/attributes/vendor/string").asString(""))
                    .contains("nvidia", "metax")
                    .filteredOn("amd"::equals)
                    .hasSize(count);
            assertThat(gpusOf(cluster, "gpu")).isEqualTo(GPUS_OF_DEFAULT_CLASS);
            assertThat(gpusOf(cluster, "amd")).isEqualTo(count);
        });
    }

    /** Zero if there is no such class. */
    private static int gpusOf(Cluster cluster, String gpuClass) {
        return cluster.list("gpuclasses", "--field-selector=metadata.name=" + gpuClass).stream()
                .mapToInt(each -> each.at("/status/cards").asInt(0))
                .sum();
    }

    private static String passedThrough(String pod) {
        return """
            apiVersion: resource.k8s.io/v1
            kind: ResourceClaimTemplate
            metadata: {name: %1$s}
            spec:
              spec:
                devices:
                  requests: [{name: gpu, exactly: {deviceClassName: vm}}]
                  config:
                    - opaque:
                        driver: gpu.deckhouse.io
                        parameters: {apiVersion: resource.gpu.deckhouse.io/v1alpha1, kind: VfioDeviceConfig}
            ---
            apiVersion: v1
            kind: Pod
            metadata: {name: %1$s}
            spec:
              resourceClaims: [{name: gpu, resourceClaimTemplateName: %1$s}]
              containers:
                - name: main
                  image: localhost/workload:1
                  command: [sh, -c, 'trap exit TERM; sleep inf & wait']
                  resources: {claims: [{name: gpu}]}
            """.formatted(pod);
    }
}
