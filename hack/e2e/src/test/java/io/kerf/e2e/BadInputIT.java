package io.kerf.e2e;

import static io.kerf.e2e.harness.Manifests.gpuClass;
import static io.kerf.e2e.harness.Manifests.pod;
import static io.kerf.e2e.harness.Waiting.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.e2e.harness.Chart;
import io.kerf.e2e.harness.Cluster;
import io.kerf.e2e.harness.Kubectl;
import io.kerf.e2e.harness.Namespace;
import io.kerf.e2e.harness.OnCluster;
import io.kerf.e2e.harness.Result;
import java.util.List;
import org.junit.jupiter.api.Test;

/** What people get wrong, and what they are told. */
@OnCluster
class BadInputIT {
    @Test
    void aPodThatCouldNeverRunIsRefusedWithTheChoices(Namespace namespace) {
        assertThat(namespace.tryApply(pod("p", "h100", 1)).refusal())
                .contains("no GPUClass offers \"h100\"", "gpu, gpu-1g10gb");
        assertThat(namespace.tryApply(pod("p", "gpu-5g50gb", 1)).refusal())
                .contains("has the profile 5g.50gb", "gpu-3g40gb");
        assertThat(namespace.tryApply(pod("p", "gpu", 0.5)).refusal()).contains("is 0.5, but must be a whole number");
        assertThat(namespace.tryApply(pod("p", "gpu", 3)).refusal()).contains("no node has more than 2");
        assertThat(namespace.tryApply(pod("p", "gpu-1g10gb", 15)).refusal()).contains("no node has more than 14");
        assertThat(namespace.names("pods")).isEmpty();
    }

    @Test
    void aShareThatTheChartsClassLacksIsRefusedWithTheCommandThatOffersIt(Namespace namespace) {
        assertThat(namespace.tryApply(pod("p", "gpu-mps-percent", 30)).refusal())
                .contains(
                        "helm upgrade kerf ",
                        "--namespace kerf --reuse-values --set 'defaultClass.offers={Whole,MIG,MPS}'");
    }

    @Test
    void aClassAndAPodMayComeBeforeTheirNode(Cluster cluster, Namespace namespace) {
        Result applied = namespace.apply(
                gpuClass("later", "{requirements: {minMemory: 140Gi}}") + "---\n" + pod("early", "later", 4));

        assertThat(applied.warnings())
                .anyMatch(warning -> warning.contains("the cluster has: NVIDIA H100"))
                .anyMatch(warning -> warning.contains("no node offers gpu.deckhouse.io/later yet"));
        eventually(() -> assertThat(Kubectl.condition(cluster.get("gpuclass", "later"), "Ready")
                        .path("reason")
                        .asString())
                .isEqualTo("NoMatchingCards"));
    }

    @Test
    void aClassThatMakesNoSenseIsRefused(Cluster cluster) {
        assertThat(cluster.tryApply(gpuClass("c", "{nvidia: {mig: {profile: small}}}"))
                        .refusal())
                .contains("such as 1g.10gb");
        assertThat(cluster.tryApply(gpuClass("c", "{requirments: {}}")).refusal())
                .contains("spec.requirments");
        assertThat(cluster.tryApply(gpuClass("c".repeat(60), "{}")).refusal())
                .contains("shorten the class's name by 7");
        assertThat(cluster.tryApply(gpuClass("gpu-1g10gb", "{deviceType: MIG}")).refusal())
                .contains("gpu-1g10gb belongs to GPUClass gpu");
        assertThat(cluster.apply(gpuClass("c", "{nvidia: {mig: {profile: 1g.6gb}}}"))
                        .warnings())
                .anyMatch(warning -> warning.contains("they have: 1g.10gb"));
    }

    @Test
    void vendorsAndProfilesMayBeSpeltAsPeopleDo(Namespace namespace) {
        namespace.apply(gpuClass("loud", "{vendor: NVIDIA, deviceType: MIG, nvidia: {mig: {profile: 1g.10GB}}}")
                + "---\n" + gpuClass("quiet", "{vendor: nvidia}")
                + "---\n" + pod("by-class", "loud", 1)
                + "---\n" + pod("by-name", "quiet-2g.20GB", 1));

        assertThat(namespace.listing("by-class").profiles()).containsExactly("1g.10gb");
        assertThat(namespace.listing("by-name").profiles()).containsExactly("2g.20gb");
    }

    @Test
    void aMisspeltConfigIsRefusedWithTheValidFields(Namespace namespace) {
        String config = "{apiVersion: resource.gpu.deckhouse.io/v1alpha1, kind: GpuConfig, shareing: {}}";

        assertThat(namespace.tryApply(claim("typo", "gpu.deckhouse.io", config)).refusal())
                .contains("unknown field \"shareing\"", "apiVersion, kind, sharing");

        String nvidias = "{apiVersion: resource.nvidia.com/v1beta1, kind: GpuConfig, sharing: {strategy: MPS}}";
        assertThat(namespace
                        .tryApply(claim("theirs", "gpu.nvidia.com", nvidias))
                        .refusal())
                .contains("MPS in config[0] needs the class gpu-mps-percent", "helm upgrade kerf");
    }

    @Test
    void noClaimKeepsANewLeaderFromPublishing(Cluster cluster, Namespace namespace) {
        namespace.apply(claim("mistyped", "nic.example.com", "{apiVersion: v1, kind: Pod, spec: text}"));
        namespace.apply(claim("deep", "nic.example.com", "{a: " + "[".repeat(3000) + "]".repeat(3000) + "}"));

        cluster.kerf().kubectl("rollout", "restart", "deployment/kerf-controller");
        new Chart(cluster).awaitControllers();
        cluster.kubectl("delete", "resourceslices", "--all");

        eventually(() -> assertThat(cluster.names("resourceslices")).isNotEmpty());
        new Chart(cluster).awaitReady();
    }

    @Test
    void countsThatWouldOverflowInTheSchedulerAreRefused(Namespace namespace) {
        assertThat(namespace.tryApply("""
            apiVersion: resource.k8s.io/v1
            kind: ResourceClaim
            metadata: {name: huge}
            spec:
              devices:
                requests:
                  - {name: a, firstAvailable: [{name: a, deviceClassName: gpu, count: 9223372036854775807}]}
                  - {name: b, firstAvailable: [{name: b, deviceClassName: gpu, count: 9223372036854775807}]}
            """).refusal()).contains("at most 32 devices");
    }

    @Test
    void aClaimForNothingIsValid(Namespace namespace) {
        namespace.apply("""
            apiVersion: resource.k8s.io/v1
            kind: ResourceClaim
            metadata: {name: empty}
            spec: {}
            ---
            apiVersion: resource.k8s.io/v1
            kind: ResourceClaimTemplate
            metadata: {name: empty}
            spec: {spec: {}}
            """);

        assertThat(namespace.names("resourceclaims,resourceclaimtemplates")).containsExactly("empty", "empty");
    }

    @Test
    void aRewriteThatWouldEscapeAQuotaIsRefused(Namespace namespace) {
        namespace.apply("""
            apiVersion: v1
            kind: ResourceQuota
            metadata: {name: gpus}
            spec: {hard: {requests.gpu.deckhouse.io/gpu-1g10gb: 12}, scopes: [NotTerminating]}
            """);

        eventually(() -> assertThat(namespace
                        .tryKubectl(pod("many", "gpu-1g10gb", 12), List.of("apply", "--dry-run=server", "-f", "-"))
                        .refusal())
                .contains("gpu-1g10gb.deviceclass.resource.k8s.io/devices"));
    }

    private static String claim(String name, String driver, String parameters) {
        return """
            apiVersion: resource.k8s.io/v1
            kind: ResourceClaim
            metadata: {name: %s}
            spec:
              devices:
                requests: [{name: gpu, exactly: {deviceClassName: %s}}]
                config: [{opaque: {driver: %s, parameters: %s}}]
            """.formatted(name, driver.startsWith("nic.") ? "nic" : "gpu", driver, parameters);
    }
}
