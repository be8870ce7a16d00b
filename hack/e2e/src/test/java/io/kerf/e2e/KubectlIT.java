package io.kerf.e2e;

import static io.kerf.e2e.harness.Waiting.awaited;
import static io.kerf.e2e.harness.Waiting.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.e2e.harness.Cluster;
import io.kerf.e2e.harness.Manifests;
import io.kerf.e2e.harness.Namespace;
import io.kerf.e2e.harness.OnCluster;
import io.kerf.e2e.harness.Result;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** The plugin kubectl kerf, as hack/plugin/build makes it. */
@OnCluster(value = OnCluster.CONTROL_PLANE, node = "--gpus t4:2")
@Order(3)
class KubectlIT {
    private static final String STRANGER = "strangers-pod";
    private static final String KUBECONFIG = "/run/tenant.kubeconfig";

    @Test
    void aTenantWithViewSeesItsOwnAndNothingOfAnothers(Cluster cluster, Namespace namespace) {
        Namespace other = namespace.sibling();
        try {
            other.run(STRANGER, "gpu", 1);
            namespace.run("mine", "gpu", 1);
            logInAsViewer(cluster, namespace);
            other.awaitRunning(STRANGER);
            namespace.awaitRunning("mine");
            namespace.run("waiting", "gpu", 1);
            namespace.awaitUnschedulable("waiting");
            String onThisNode = "spec:\n  nodeSelector: {kubernetes.io/hostname: %s}\n".formatted(cluster.nodeName());
            String manifest = Manifests.pod("planned", "gpu", 1).replace("spec:\n", onThisNode);

            String top = awaitAnswer(cluster, "(?s)mine +node-\\S+ +whole .*waiting .* waits for 1 of ", "top");
            String free = awaitAnswer(cluster, "gpu +gpu.deckhouse.io/gpu +\\d", "free");
            String why = awaitAnswer(cluster, "pod/waiting waits: GPUsInUse", "why", "waiting");
            Result review = asTenant(cluster, manifest, "kerf", "why", "-f", "-");

            assertThat(review.out()).as(review.err()).startsWith("pod/planned would wait: GPUsInUse");
            assertThat(review.status()).isEqualTo(3);
            assertThat(namespace.names("pods")).containsExactlyInAnyOrder("mine", "waiting");
            assertThat(asTenant(cluster, "", "kerf", "top", "nodes").refusal())
                    .contains("cannot list resource \"gpunodes\"", "kerf-visibility");
            assertThat(asTenant(cluster, "", "kerf", "why", STRANGER, "-n", other.name())
                            .refusal())
                    .contains("cannot get resource \"podexplanations\"");
            assertThat(String.join("\n", top, free, why, review.out(), allThatTheTenantMayList(cluster)))
                    .doesNotContain(STRANGER, other.name());
            eventually(() -> assertThat(cluster.kubectl("kerf", "top", "--node", cluster.nodeName())
                            .out())
                    .contains(other.name() + "/" + STRANGER, namespace.name() + "/mine", "|whole"));
        } finally {
            other.delete();
        }
    }

    @Test
    void aDrainWaitsForItsBudgetAndSparesTheOtherGpu(Cluster cluster, Namespace namespace) {
        namespace.apply(
                Manifests.pod("guarded", "gpu", 1).replace("{name: guarded}", "{name: guarded, labels: {app: guarded}}")
                        + "---\n" + Manifests.pod("spared", "gpu", 1));
        namespace.kubectl("create", "pdb", "guard", "--selector=app=guarded", "--min-available=1");
        namespace.awaitRunning("spared");
        namespace.waitFor("pdb/guard", "--for=jsonpath={.status.currentHealthy}=1");
        String gpu = awaited(() -> {
            JsonNode first = cluster.kubectl("kerf", "top", "-n", namespace.name(), "-o", "json")
                    .json();
            assertThat(first.at("/items/0/devices")).hasSize(1);
            return first.at("/items/0/devices/0/gpu").asString();
        });

        try {
            assertThat(cluster.kubectl("kerf", "cordon", gpu).out()).isEqualTo("physicalgpu/%s cordoned\n", gpu);
            assertThat(cluster.tryKubectl("", List.of("kerf", "drain", gpu, "--force", "--timeout=1s"))
                            .refusal())
                    .contains("disruption budget", "it still has " + namespace.name() + "/guarded");
            assertThat(namespace.get("pod", "guarded").path("metadata").has("deletionTimestamp"))
                    .isFalse();

            namespace.kubectl("delete", "pdb", "guard");
            assertThat(cluster.kubectl("kerf", "drain", gpu, "--force", "--timeout=3m")
                            .out())
                    .contains("/guarded evicted", gpu + " drained");
            eventually(() -> assertThat(namespace.names("pods")).containsExactly("spared"));
            namespace.run("next", "gpu", 1);
            namespace.awaitUnschedulable("next");
        } finally {
            cluster.kubectl("kerf", "uncordon", gpu);
        }
        namespace.awaitRunning("next");
    }

    @Test
    void theDoctorReportsOnTheNode(Cluster cluster) {
        assertThat(cluster.kubectl("kerf", "doctor", cluster.nodeName()).out()).contains("T4", "no problem found");
        assertThat(cluster.kubectl("kerf", "version").lines())
                .containsExactly("Client Version: 0.1.0", "Server Version: 0.1.0");
        assertThat(cluster.kubectl("__complete", "kerf", "cordon", cluster.nodeName() + "-")
                        .out())
                .contains(cluster.nodeName() + "-0000-18-00-0");
    }

    /** The kubeconfig has the token alone, since the API server would prefer a client certificate. */
    private static void logInAsViewer(Cluster cluster, Namespace namespace) {
        namespace.kubectl(
                "create",
                "rolebinding",
                "view",
                "--clusterrole=view",
                "--serviceaccount=" + namespace.name() + ":default");
        String token = namespace.kubectl("create", "token", "default").out().strip();
        JsonNode config = cluster.kubectl("config", "view", "--minify", "--flatten", "-o", "json")
                .json();
        ((ObjectNode) config.at("/users/0")).putObject("user").put("token", token);
        ((ObjectNode) config.at("/contexts/0/context")).put("namespace", namespace.name());
        cluster.tryExec(config.toString(), List.of("tee", KUBECONFIG)).succeeded();
    }

    private static String awaitAnswer(Cluster cluster, String pattern, String... command) {
        String[] arguments =
                Stream.concat(Stream.of("kerf"), Stream.of(command)).toArray(String[]::new);
        return awaited(() -> {
            Result answer = asTenant(cluster, "", arguments).succeeded();
            assertThat(answer.out()).containsPattern(pattern);
            assertThat(answer.err()).isEmpty();
            return answer.out();
        });
    }

    /** kubectl goes on after each refusal. Another class may remove a CRD meanwhile, which fails the whole call. */
    private static String allThatTheTenantMayList(Cluster cluster) {
        return awaited(() -> {
            String kinds = String.join(
                    ",",
                    asTenant(cluster, "", "api-resources", "--verbs=list", "-o", "name")
                            .lines());
            assertThat(kinds).contains("physicalgpus", "resourceslices", "gpunodes");
            Result own = asTenant(cluster, "", "get", kinds, "-o", "json");
            assertThat(own.out()).as(own.err()).contains("\"Pod\"", "\"Event\"", "\"GPUPod\"", "\"FreeResource\"");
            return own.out()
                    + asTenant(cluster, "", "get", kinds, "--all-namespaces", "-o", "json")
                            .out();
        });
    }

    private static Result asTenant(Cluster cluster, String input, String... arguments) {
        return cluster.tryKubectl(
                input,
                Stream.concat(Stream.of(arguments), Stream.of("--kubeconfig", KUBECONFIG))
                        .toList());
    }
}
