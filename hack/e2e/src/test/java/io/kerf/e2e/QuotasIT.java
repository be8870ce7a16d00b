package io.kerf.e2e;

import static io.kerf.e2e.harness.Manifests.LIST_AND_STAY;
import static io.kerf.e2e.harness.Manifests.gpuClass;
import static io.kerf.e2e.harness.Manifests.pod;
import static io.kerf.e2e.harness.Manifests.podWithClaim;
import static io.kerf.e2e.harness.Waiting.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.e2e.harness.Cluster;
import io.kerf.e2e.harness.Namespace;
import io.kerf.e2e.harness.OnCluster;
import io.kerf.e2e.harness.PluginNode;
import io.kerf.e2e.harness.Result;
import io.kerf.e2e.harness.SideBySide;
import java.util.List;
import org.junit.jupiter.api.Test;

/**
 * The node has four GPUs, so only a quota stops the third. Of the tests that run side by side, only two may hold a GPU
 * while they wait for another, or each could wait for the rest.
 */
@OnCluster("--gpus h100:1,a100-40:1,a30:1,t4:1")
class QuotasIT {
    private static final String LIMITS = "requests.gpu.deckhouse.io/gpu";
    private static final String CLAIMS = "gpu.deviceclass.resource.k8s.io/devices";
    private static final String COMPANION = "kerf-gpu-claims";
    private static final String KUEUES_GATE = "spec:\n  schedulingGates: [{name: kueue.x-k8s.io/admission}]\n";

    @SideBySide(ownNode = false)
    @Test
    void aQuotaOfTwoStopsTheThirdGpuByEitherRoute(Namespace namespace) {
        namespace.applyExample("queues/resource-quota");
        awaitEnforced(namespace);
        awaitCompanion(namespace, CLAIMS, "2");
        namespace.run("first", "gpu", 1);
        namespace.run("second", "gpu", 1);
        assertThat(namespace.listings(2)).doesNotHaveDuplicates();

        assertThat(namespace.tryApply(pod("third", "gpu", 1)).refusal()).contains("exceeded quota", LIMITS);
        namespace.apply(byTemplate("third", "gpu.deckhouse.io/gpu"));
        awaitEvent(namespace, "third", "exceeded quota", CLAIMS);
        assertThat(namespace.names("resourceclaims")).hasSize(2);
    }

    @SideBySide(ownNode = false)
    @Test
    void gpusHadByTemplateCountAgainstANativePodUntilOneIsFree(Namespace namespace) {
        namespace.applyExample("queues/resource-quota");
        awaitEnforced(namespace);
        awaitCompanion(namespace, CLAIMS, "2");
        namespace.apply(byTemplate("first", "gpu.deckhouse.io/gpu"));
        namespace.apply(byTemplate("second", "gpu.deckhouse.io/gpu"));
        assertThat(namespace.listings(2)).doesNotHaveDuplicates();

        namespace.run("third", "gpu", 1);
        awaitEvent(namespace, "third", "exceeded quota", CLAIMS);
        assertThat(namespace.get("pod", "third").path("spec").has("nodeName")).isFalse();

        namespace.kubectl("delete", "pod", "first");
        assertThat(namespace.listing("third").gpus()).hasSize(1);
    }

    @Test
    void aQuotaOfTheUsualFormServesItsNameByEitherRouteAndClosesTheOthers(Cluster cluster, Namespace namespace) {
        cluster.awaitDeviceClass("nvidia.gpu-1g6gb");
        assertThat(namespace.apply(quota("requests.nvidia.com/gpu: 1")).warnings())
                .isEmpty();
        awaitCompanion(namespace, "nvidia." + CLAIMS, "1");

        eventually(() -> namespace.apply(podWithClaim("by-hand", "{deviceClassName: nvidia.gpu}")));
        namespace.apply(PluginNode.pod("second", PluginNode.GPU + ": 1", ""));
        awaitEvent(namespace, "second", "exceeded quota", "nvidia." + CLAIMS);

        assertThat(dryRun(namespace, pod("pod", "gpu", 1)).refusal()).contains("set the quota key " + LIMITS);
        assertThat(dryRun(namespace, pod("pod", "gpu-7g80gb", 1)).refusal()).contains(LIMITS + "-7g80gb");
        assertThat(dryRun(namespace, PluginNode.pod("pod", "nvidia.com/mig-1g.6gb: 1", ""))
                        .refusal())
                .contains("set the quota key requests.nvidia.com/mig-1g.6gb");

        namespace.kubectl("delete", "resourcequota", COMPANION);
        namespace.apply(quota("requests.nvidia.com/gpu: 1, %s: 2".formatted(LIMITS)));
        awaitCompanion(namespace, CLAIMS, "2");
        eventually(() -> dryRun(namespace, pod("pod", "gpu", 1)).succeeded());

        namespace.kubectl("delete", "resourcequota", "gpus");
        eventually(() -> assertThat(namespace.names("resourcequotas")).isEmpty());
    }

    @Test
    void aQuotaThatLeavesNoRoomForKerfsSaysSoAndStillHolds(Namespace namespace) {
        String advice = "raise the limit on resourcequotas";
        namespace.apply(quota("resourcequotas: 1"));
        awaitEnforced(namespace);

        assertThat(namespace.apply(quota(LIMITS + ": 1, resourcequotas: 1")).warnings())
                .singleElement()
                .asString()
                .contains(advice);
        awaitEvent(namespace, "gpus", "cannot write the quota " + COMPANION);

        eventually(() -> assertThat(dryRun(namespace, byTemplate("pod", "gpu.deckhouse.io/gpu"))
                        .refusal())
                .contains(CLAIMS, advice));
        dryRun(namespace, pod("pod", "gpu", 1)).succeeded();

        namespace.apply(quota(LIMITS + ": 1, resourcequotas: 2"));
        awaitCompanion(namespace, CLAIMS, "1");
    }

    @SideBySide(ownNode = false)
    @Test
    void aDeploymentIsToldWhyItHasNoPods(Namespace namespace) {
        namespace.apply(quota(LIMITS + ": 1"));
        awaitEnforced(namespace);
        awaitCompanion(namespace, CLAIMS, "1");
        namespace.applyExample("partition");

        eventually(() -> assertThat(namespace
                        .get("deployment", "partition")
                        .at("/status/conditions")
                        .toString())
                .contains("set the quota key requests.gpu.deckhouse.io/gpu-1g10gb"));
        assertThat(namespace.names("pods")).isEmpty();
    }

    @SideBySide(ownNode = false)
    @Test
    void aScopedQuotaHoldsOnlyItsOwnPods(Namespace namespace) {
        namespace.apply(quota(LIMITS + ": 1") + "  scopes: [Terminating]\n");
        awaitEnforced(namespace);
        String pod = byTemplate("pod", "gpu.deckhouse.io/gpu");

        eventually(() -> assertThat(dryRun(namespace, pod.replace("spec:\n", "spec:\n  activeDeadlineSeconds: 60\n"))
                        .refusal())
                .contains(CLAIMS, "without scopes"));
        namespace.apply(pod);
        assertThat(namespace.listing("pod").gpus()).hasSize(1);
    }

    @Test
    void aPodThatKueueQueuesByItselfKeepsItsLimitOrIsRefused(Cluster cluster, Namespace namespace) {
        assertThat(dryRun(namespace, pod("kept", "gpu", 1).replace("spec:\n", KUEUES_GATE))
                        .succeeded()
                        .json()
                        .at("/spec/containers/0/resources/limits")
                        .propertyNames())
                .containsExactly("gpu.deckhouse.io/gpu");
        assertThat(dryRun(namespace, byTemplate("pod", "gpu.deckhouse.io/gpu").replace("spec:\n", KUEUES_GATE))
                        .refusal())
                .contains("kerf.gpu.x1", "deviceClassMappings", "kueue.countsClaims=true");

        cluster.apply(gpuClass("queued", "{offers: [TimeSlicing]}"));
        eventually(() -> assertThat(
                        dryRun(namespace, pod("share", "queued-ts-percent", 50).replace("spec:\n", KUEUES_GATE))
                                .refusal())
                .contains("kerf-kueue-quotas"));
        assertThat(dryRun(namespace, pod("sized", "gpu-memory", "9Gi").replace("spec:\n", KUEUES_GATE))
                        .refusal())
                .contains("asks by memory", "use a Job");
    }

    @Test
    void aSidecarThatKueueMayNotCountIsRefused(Namespace namespace) {
        String pod =
                byTemplate("pod", "gpu.deckhouse.io/gpu").replace("name: init,", "name: a, restartPolicy: Always,");
        String gated = pod.replace("spec:\n", KUEUES_GATE);
        String ofAJob = pod.replace("name: pod", "name: pod, labels: {kueue.x-k8s.io/podset: main}");

        String borrower = "  - {name: b, image: none, resources: {limits: {gpu.deckhouse.io/gpu: 1}}}\n";
        String swapped = ofAJob.replace("  initContainers:\n", "  initContainers:\n  " + borrower);
        String byVendorName = ofAJob.replace("gpu.deckhouse.io/gpu", "nvidia.com/gpu");

        assertThat(List.of(gated, ofAJob, swapped, byVendorName))
                .allSatisfy(queued ->
                        assertThat(dryRun(namespace, queued).refusal()).contains("kueue.countsSidecars=true"));
        dryRun(namespace, pod).succeeded();
        assertThat(dryRun(namespace, swapped.replace("kueue.x-k8s.io/podset", "app"))
                        .succeeded()
                        .json()
                        .at("/spec/resourceClaims"))
                .isNotEmpty();
        dryRun(namespace, byVendorName.replace("gpu: 1", "gpu: 0")).succeeded();
        // Kueue charges the larger limit, which is right if there is only one.
        dryRun(namespace, gated.replaceFirst("gpu.deckhouse.io/gpu", "cpu")).succeeded();
        dryRun(namespace, gated.replaceFirst("(?s)(name: main.*)gpu.deckhouse.io/gpu", "$1cpu"))
                .succeeded();
    }

    /** A pod that asks for one device, and that Kerf gives a template since its init container borrows it. */
    private static String byTemplate(String name, String resource) {
        return """
            apiVersion: v1
            kind: Pod
            metadata: {name: %1$s}
            spec:
              initContainers:
                - {name: init, image: "localhost/workload:1", command: [nvidia-smi, -L], resources: {limits: {%2$s: 1}}}
              containers:
                - {name: main, image: "localhost/workload:1", command: %3$s, resources: {limits: {%2$s: 1}}}
            """.formatted(name, resource, LIST_AND_STAY);
    }

    private static String quota(String hard) {
        return """
            apiVersion: v1
            kind: ResourceQuota
            metadata: {name: gpus}
            spec:
              hard: {%s}
            """.formatted(hard);
    }

    private static Result dryRun(Namespace namespace, String manifest) {
        return namespace.tryKubectl(manifest, List.of("create", "--dry-run=server", "-o", "json", "-f", "-"));
    }

    private static void awaitEnforced(Namespace namespace) {
        eventually(() -> assertThat(namespace.list("resourcequotas"))
                .allSatisfy(quota -> assertThat(quota.at("/status/used")).isNotEmpty()));
    }

    private static void awaitCompanion(Namespace namespace, String key, String most) {
        eventually(() -> assertThat(namespace
                        .get("resourcequota", COMPANION)
                        .at("/status/hard")
                        .path(key)
                        .asString(""))
                .isEqualTo(most));
    }

    private static void awaitEvent(Namespace namespace, String pod, String... words) {
        eventually(() -> assertThat(namespace.list("events", "--field-selector=involvedObject.name=" + pod))
                .map(event -> event.path("message").asString(""))
                .anySatisfy(message -> assertThat(message).contains(words)));
    }
}
