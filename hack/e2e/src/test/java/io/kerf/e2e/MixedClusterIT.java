package io.kerf.e2e;

import static io.kerf.e2e.harness.Kubectl.condition;
import static io.kerf.e2e.harness.PluginNode.GPU;
import static io.kerf.e2e.harness.PluginNode.pod;
import static io.kerf.e2e.harness.Waiting.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.e2e.harness.Cluster;
import io.kerf.e2e.harness.Explained;
import io.kerf.e2e.harness.Namespace;
import io.kerf.e2e.harness.OnCluster;
import io.kerf.e2e.harness.PluginNode;
import io.kerf.e2e.harness.Result;
import java.util.List;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;

/** NVIDIA's names, where its own plugin or driver has them too, and where Kerf is down or told to leave them. */
@OnCluster(value = OnCluster.TWO_NODES, last = true)
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class MixedClusterIT {
    private static final String ONE_GPU = GPU + ": 1";
    private static final String ON_SECOND = "kubernetes.io/hostname: node-2";

    @Test
    @Order(Integer.MAX_VALUE - 1)
    void eachNodeServesInItsOwnWayAndKerfTakesOverFromADepartedPlugin(Cluster cluster, Namespace namespace) {
        advertise(cluster, 1);
        eventually(() -> assertThat(cluster.names("resourceslices", "--field-selector=spec.nodeName=node-2"))
                .isEmpty());
        assertAPodThatAQuotaKeepsFromKerfGoesToThePlugin(namespace.sibling());

        namespace.apply(pod("theirs", "[sh, -c, 'trap exit TERM; sleep inf & wait']", ONE_GPU, ON_SECOND));
        namespace.apply(pod("ours", GPU + ": 2", ""));
        namespace.awaitRunning("theirs");
        assertThat(namespace.listing("ours").gpus()).hasSize(2);
        assertThat(namespace.names("resourceclaims")).singleElement().asString().startsWith("ours");

        namespace.apply(pod("next", ONE_GPU, ON_SECOND));
        namespace.awaitUnschedulable("next");
        advertise(cluster, 0);
        assertThat(namespace.listing("next").gpus()).hasSize(1);
        eventually(
                () -> assertThat(new PluginNode(cluster, "node-2").capacity()).isEmpty());

        namespace.apply(pod("large", GPU + ": 2", ""));
        assertThat(Explained.await(namespace, "large", "GPUsInUse").message()).contains("2 of nvidia.com/gpu");
    }

    @Test
    void anotherDriversClassKeepsTheNameExceptWhereANamespaceOptsIn(Cluster cluster, Namespace namespace) {
        cluster.apply("""
            apiVersion: resource.k8s.io/v1
            kind: DeviceClass
            metadata: {name: gpu.nvidia.com}
            spec:
              extendedResourceName: nvidia.com/gpu
              selectors: [{cel: {expression: 'device.driver == "gpu.nvidia.com"'}}]
            """);
        try {
            awaitVendorNames(cluster, "NameTaken");
            eventually(() -> assertThat(cluster.get("deviceclass", "nvidia.gpu")
                            .path("spec")
                            .has("extendedResourceName"))
                    .isFalse());
            optIn(cluster, namespace);
            eventually(() ->
                    assertThat(dryRun(namespace, ONE_GPU).succeeded().out()).contains("kerf.nvidia.gpu.x1"));
            namespace.apply(pod("ours", ONE_GPU, ""));
            assertThat(namespace.listing("ours").gpus()).hasSize(1);
            assertThat(namespace.names("resourceclaimtemplates")).containsExactly("kerf.nvidia.gpu.x1");
        } finally {
            cluster.kubectl("delete", "deviceclass", "gpu.nvidia.com");
        }
        awaitVendorNames(cluster, "Native");
    }

    @Test
    void aSearchThatWouldTimeOutIsRewrittenAndNoTolerationIsAdded(Namespace namespace) {
        eventually(() -> assertThat(dryRun(namespace, "nvidia.com/mig-1g.10gb: 14")
                        .succeeded()
                        .json()
                        .path("spec")
                        .toString())
                .contains("kerf.nvidia.gpu-1g10gb.")
                .doesNotContain(GPU));
        assertThat(dryRun(namespace, ONE_GPU)
                        .succeeded()
                        .json()
                        .at("/spec/tolerations")
                        .toString())
                .doesNotContain(GPU);
    }

    @Test
    @Order(Integer.MAX_VALUE - 2)
    void anOutageStopsOnlyTheNamespacesThatOptedIn(Cluster cluster, Namespace namespace) {
        Namespace kerf = cluster.kerf();
        kerf.kubectl("scale", "deployment", "kerf-controller", "--replicas=0");
        try {
            eventually(() -> assertThat(kerf.names("pods", "--selector=app.kubernetes.io/name=kerf-controller"))
                    .isEmpty());
            namespace.apply(pod("undisturbed", ONE_GPU, ""));
            assertThat(namespace.listing("undisturbed").gpus()).hasSize(1);
            assertThat(dryRun(namespace, GPU + ": 1E").refusal()).contains("at most 32767");

            optIn(cluster, namespace);
            eventually(
                    () -> assertThat(dryRun(namespace, ONE_GPU).refusal()).contains("vendor-names.gpu.deckhouse.io"));
            dryRun(namespace, GPU + ": 0").succeeded();
        } finally {
            kerf.kubectl("scale", "deployment", "kerf-controller", "--replicas=1");
            kerf.kubectl("rollout", "status", "deployment", "kerf-controller");
        }
    }

    @Test
    @Order(Integer.MAX_VALUE)
    void turnedOffTheyLeaveNothingBehindAndRunningPodsStay(Cluster cluster, Namespace namespace) {
        namespace.apply(pod("running", ONE_GPU, "kubernetes.io/hostname: node-1"));
        List<String> gpus = namespace.listing("running").gpus();

        new PluginNode(cluster, "node-1").upgrade("{vendorNames: {enabled: false}, controller: {replicas: 1}}");

        eventually(() -> assertThat(cluster.names("deviceclasses"))
                .contains("gpu")
                .noneMatch(name -> name.startsWith("nvidia.")));
        eventually(
                () -> assertThat(cluster.get("gpuclass", "gpu").path("status").toString())
                        .doesNotContain("nvidia.", "VendorNames"));
        assertThat(namespace
                        .kubectl("exec", "running", "--", "nvidia-smi", "-L")
                        .out())
                .contains(gpus);
    }

    private static void assertAPodThatAQuotaKeepsFromKerfGoesToThePlugin(Namespace namespace) {
        namespace.kubectl("create", "quota", "gpus", "--hard=requests.gpu.deckhouse.io/gpu=1");
        eventually(() -> assertThat(dryRun(namespace, ONE_GPU)
                        .succeeded()
                        .json()
                        .path("spec")
                        .has("affinity"))
                .isTrue());

        namespace.apply(pod("anywhere", "[sh, -c, 'trap exit TERM; sleep inf & wait']", ONE_GPU, ""));

        namespace.awaitRunning("anywhere");
        assertThat(namespace.get("pod", "anywhere").at("/spec/nodeName").asString())
                .isEqualTo("node-2");
        namespace.kubectl("delete", "pod", "anywhere");
    }

    private static Result dryRun(Namespace namespace, String limits) {
        return namespace.tryKubectl(
                pod("tried", limits, ""), List.of("create", "--dry-run=server", "-o", "json", "-f", "-"));
    }

    private static void optIn(Cluster cluster, Namespace namespace) {
        cluster.kubectl("label", "namespace", namespace.name(), "gpu.deckhouse.io/vendor-names=true");
    }

    private static void awaitVendorNames(Cluster cluster, String reason) {
        eventually(() -> assertThat(condition(cluster.get("gpuclass", "gpu"), "VendorNames")
                        .path("reason")
                        .asString())
                .isEqualTo(reason));
    }

    /** What the kubelet of node-2 reports for a device plugin; zero once the plugin has gone. */
    private static void advertise(Cluster cluster, int gpus) {
        cluster.kubectl("patch", "node", "node-2", "--subresource=status", "--patch", """
            status:
              capacity: {nvidia.com/gpu: "%1$d"}
              allocatable: {nvidia.com/gpu: "%1$d"}
            """.formatted(gpus));
    }
}
