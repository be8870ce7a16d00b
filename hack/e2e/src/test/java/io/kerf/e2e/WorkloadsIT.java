package io.kerf.e2e;

import static io.kerf.e2e.harness.Manifests.LIST_AND_STAY;
import static io.kerf.e2e.harness.Manifests.gpuClass;
import static io.kerf.e2e.harness.Waiting.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.e2e.harness.Cluster;
import io.kerf.e2e.harness.Hardware;
import io.kerf.e2e.harness.Listing;
import io.kerf.e2e.harness.Namespace;
import io.kerf.e2e.harness.OnCluster;
import io.kerf.e2e.harness.SideBySide;
import java.util.List;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Every way to ask for a GPU, from every kind of workload. */
@OnCluster(SideBySide.CLUSTER)
class WorkloadsIT {
    private static final String CLAIMED = "{claims: [{name: gpu}]}";

    enum Kind {
        POD("""
            {apiVersion: v1, kind: Pod, metadata: {name: %1$s, labels: {app: %1$s}}, spec: {%2$s}}
            """),
        DEPLOYMENT("""
            {apiVersion: apps/v1, kind: Deployment, metadata: {name: %1$s},
             spec: {selector: {matchLabels: {app: %1$s}}, template: {metadata: {labels: {app: %1$s}}, spec: {%2$s}}}}
            """),
        JOB("""
            {apiVersion: batch/v1, kind: Job, metadata: {name: %1$s},
             spec: {template: {metadata: {labels: {app: %1$s}}, spec: {restartPolicy: Never, %2$s}}}}
            """);

        private final String manifest;

        Kind(String manifest) {
            this.manifest = manifest;
        }

        /** Starts a workload of one pod, and returns what that pod sees. */
        Listing run(Namespace namespace, String name, String resources, String claims) {
            String pod =
                    "containers: [{name: main, image: 'localhost/workload:1', command: %s, resources: %s}], resourceClaims: [%s]"
                            .formatted(LIST_AND_STAY, resources, claims);
            namespace.apply("---\n" + manifest.formatted(name, pod));
            return namespace.listings(1, "--selector", "app=" + name).getFirst();
        }

        Listing run(Namespace namespace, String resource, int quantity) {
            return run(namespace, resource, "{limits: {gpu.deckhouse.io/%s: %d}}".formatted(resource, quantity), "");
        }
    }

    @BeforeAll
    static void offerClasses(Cluster cluster) {
        cluster.apply(gpuClass("by-profile", "{deviceType: MIG, nvidia: {mig: {profile: 3g.40gb}}}"));
        cluster.apply(gpuClass("by-memory", "{deviceType: MIG, requirements: {minMemory: 16Gi}}"));
        cluster.waitFor("gpuclass/by-profile", "gpuclass/by-memory", "--for=condition=Ready");
    }

    @SideBySide
    @ParameterizedTest
    @EnumSource
    void twoGpus(Kind kind, Namespace namespace, Hardware hardware) {
        assertThat(kind.run(namespace, "gpu", 2)).isEqualTo(Listing.ofWhole(hardware.gpus()));
    }

    @SideBySide
    @ParameterizedTest
    @EnumSource
    void aGpuAndPartitionsByProfileAndByClass(Kind kind, Namespace namespace, Hardware hardware) {

        Listing whole = kind.run(namespace, "gpu", 1);
        List<Listing> parts = List.of(
                kind.run(namespace, "by-profile", 1),
                kind.run(namespace, "by-memory", 1),
                kind.run(namespace, "gpu-1g10gb", 1));

        assertThat(whole.gpus()).hasSize(1);
        assertThat(whole.partitions()).isEmpty();
        assertThat(parts).flatMap(Listing::gpus).doesNotContainAnyElementsOf(whole.gpus());
        assertThat(parts).flatMap(Listing::profiles).containsExactly("3g.40gb", "1g.20gb", "1g.10gb");
        assertThat(parts).flatMap(Listing::partitions).containsExactlyInAnyOrderElementsOf(hardware.partitions());
    }

    @SideBySide
    @ParameterizedTest
    @EnumSource
    void aTemplateAndASharedClaim(Kind kind, Namespace namespace, Hardware hardware) {
        namespace.apply("""
            apiVersion: resource.k8s.io/v1
            kind: ResourceClaimTemplate
            metadata: {name: own}
            spec: {spec: {devices: {requests: [{name: gpu, exactly: {deviceClassName: gpu-2g20gb}}]}}}
            ---
            apiVersion: resource.k8s.io/v1
            kind: ResourceClaim
            metadata: {name: shared}
            spec: {devices: {requests: [{name: gpu, exactly: {deviceClassName: gpu-1g10gb}}]}}
            """);

        Listing own = kind.run(namespace, "own", CLAIMED, "{name: gpu, resourceClaimTemplateName: own}");
        Listing first = kind.run(namespace, "first", CLAIMED, "{name: gpu, resourceClaimName: shared}");
        Listing second = kind.run(namespace, "second", CLAIMED, "{name: gpu, resourceClaimName: shared}");

        assertThat(own.profiles()).containsExactly("2g.20gb");
        assertThat(first.profiles()).containsExactly("1g.10gb");
        assertThat(second).isEqualTo(first);
        assertThat(hardware.partitions()).hasSize(2);
    }

    @SideBySide
    @Test
    void aGatedPodOutlivesItsTemplateAndItsClaim(Namespace namespace) {
        namespace.apply("""
            apiVersion: v1
            kind: Pod
            metadata: {name: gated}
            spec:
              schedulingGates: [{name: example.com/queue}]
              initContainers:
                - name: first
                  image: localhost/workload:1
                  command: [nvidia-smi, -L]
                  resources: {limits: {gpu.deckhouse.io/gpu: 1}}
              containers:
                - name: main
                  image: localhost/workload:1
                  command: [sh, -c, "trap exit TERM; nvidia-smi -L; sleep inf & wait"]
                  resources: {limits: {gpu.deckhouse.io/gpu: 1}}
            """);
        eventually(() -> assertThat(namespace.names("resourceclaims")).hasSize(1));
        String claim = namespace.names("resourceclaims").getFirst();

        namespace.kubectl("delete", "--wait=false", "resourceclaimtemplate/kerf.gpu.x1", "resourceclaim/" + claim);
        namespace.kubectl("patch", "pod", "gated", "--type=merge", "-p", "{\"spec\": {\"schedulingGates\": null}}");

        assertThat(namespace.listing("gated").gpus()).hasSize(1);
    }
}
