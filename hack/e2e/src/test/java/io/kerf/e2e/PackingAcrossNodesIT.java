package io.kerf.e2e;

import static io.kerf.e2e.harness.Waiting.awaited;
import static io.kerf.e2e.harness.Waiting.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.e2e.harness.Cluster;
import io.kerf.e2e.harness.Manifests;
import io.kerf.e2e.harness.Namespace;
import io.kerf.e2e.harness.OnCluster;
import io.kerf.e2e.harness.SideBySide;
import io.kerf.e2e.harness.Slices;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

/**
 * What Kerf's preferences make the real scheduler do, on four idle nodes. It comes last only so that the other classes
 * need not pause for it. Its pods need only be bound.
 */
@OnCluster(value = SideBySide.CLUSTER, last = true)
class PackingAcrossNodesIT {
    private static final List<String> NODES = List.of("node-2", "node-3", "node-4", "node-5");

    private static final String TERM =
            "{matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: %s}]}".formatted(NODES);
    private static final String AFFINITY =
            "affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [%s]}}}"
                    .formatted(TERM);
    private static final String SPEC = AFFINITY + ", containers: [{name: main, image: localhost/workload:1, command: "
            + Manifests.LIST_AND_STAY + ", resources: {limits: {gpu.deckhouse.io/gpu-1g10gb: 1}}}]";

    /** A pod for both GPUs of a node is offered all four once Kerf has seen the last pods go. */
    @BeforeEach
    void awaitIdleNodes(Cluster cluster, Namespace namespace) {
        NODES.forEach(node -> new Slices(cluster, node).awaitIdle());
        String pod = Manifests.pod("both", "gpu", 2) + "  " + AFFINITY;
        eventually(() -> assertThat(namespace
                        .tryKubectl(
                                pod, List.of("create", "--dry-run=server", "--validate=false", "-o", "json", "-f", "-"))
                        .succeeded()
                        .json()
                        .at("/spec/affinity/nodeAffinity/preferredDuringSchedulingIgnoredDuringExecution")
                        .valueStream()
                        .flatMap(term ->
                                term.at("/preference/matchExpressions/0/values").valueStream())
                        .map(JsonNode::asString))
                .containsExactlyInAnyOrderElementsOf(NODES));
    }

    @Test
    void sevenSmallJobsUseOneGpuAndThreeReplicasUseThreeNodes(Namespace namespace) {
        create(
                namespace,
                IntStream.range(0, 7).mapToObj(PackingAcrossNodesIT::job).collect(Collectors.joining("---\n")));

        List<String> packed = nodesOf(namespace, "job-name", 7);
        assertThat(namespace.list("resourceclaims"))
                .map(claim -> claim.at("/status/allocation/devices/results/0"))
                .map(result -> result.path("pool").asString()
                        + result.path("device").asString().replaceFirst("-at\\d$", ""))
                .hasSize(7)
                .satisfies(gpus -> assertThat(gpus.stream().distinct()).hasSize(1));

        create(namespace, deployment(3, ""));

        assertThat(nodesOf(namespace, "app=web", 3)).doesNotHaveDuplicates().contains(packed.getFirst());
    }

    @Test
    void replicasThatAskToBePackedShareANodeAndAPodWithItsOwnClaimAndPreferenceJoinsThem(Namespace namespace) {
        create(namespace, deployment(5, "gpu.deckhouse.io/placement: Pack"));
        List<String> packed = nodesOf(namespace, "app=web", 5);
        assertThat(packed).containsOnly(packed.getFirst());

        String own = Manifests.podWithClaim("own", "{deviceClassName: gpu-1g10gb}") + """
              affinity:
                nodeAffinity:
                  preferredDuringSchedulingIgnoredDuringExecution: [{weight: 1, preference: %s}]
            """.formatted(TERM);
        namespace.apply(own);
        eventually(() -> assertThat(
                        namespace.get("pod", "own").at("/spec/nodeName").asString(""))
                .isEqualTo(packed.getFirst()));
        // That would take Kerf's terms out of a list that cannot be edited, if Kerf did not put them back.
        namespace.apply(own);
    }

    private static String job(int number) {
        return """
            apiVersion: batch/v1
            kind: Job
            metadata: {name: small-%d}
            spec: {template: {spec: {restartPolicy: Never, %s}}}
            """.formatted(number, SPEC);
    }

    private static String deployment(int replicas, String annotations) {
        return """
            apiVersion: apps/v1
            kind: Deployment
            metadata: {name: web}
            spec:
              replicas: %d
              selector: {matchLabels: {app: web}}
              template: {metadata: {labels: {app: web}, annotations: {%s}}, spec: {%s}}
            """.formatted(replicas, annotations, SPEC);
    }

    private static void create(Namespace namespace, String manifest) {
        namespace
                .tryKubectl(manifest, List.of("create", "--validate=false", "-f", "-"))
                .succeeded();
    }

    private static List<String> nodesOf(Namespace namespace, String selector, int pods) {
        return awaited(() -> {
            List<String> nodes = namespace.list("pods", "--selector=" + selector).stream()
                    .map(pod -> pod.at("/spec/nodeName").asString(""))
                    .toList();
            assertThat(nodes).hasSize(pods).isSubsetOf(NODES);
            return nodes;
        });
    }
}
