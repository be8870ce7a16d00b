package io.kerf.e2e;

import static io.kerf.e2e.harness.Waiting.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.e2e.harness.Cluster;
import io.kerf.e2e.harness.Namespace;
import io.kerf.e2e.harness.OnCluster;
import io.kerf.e2e.harness.Result;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

/** What Kerf's own parts can and cannot do. */
@OnCluster
class TrustIT {
    @AfterAll
    static void deleteTheOtherNode(Cluster cluster) {
        cluster.kubectl("delete", "node", "node-2", "--ignore-not-found");
    }

    @Test
    void aNodeWritesOnlyItsOwnObjects(Cluster cluster) {
        cluster.exec("kubectl", "config", "set-credentials", "bearer");
        cluster.apply("{apiVersion: v1, kind: Node, metadata: {name: node-2}}");
        String gpu = cluster.names("physicalgpus").getFirst();

        as(cluster, "node-1", "", "delete physicalgpu " + gpu).succeeded();
        as(cluster, "node-1", "", "label node node-1 gpu.deckhouse.io/vendor-").succeeded();

        assertThat(as(cluster, "node-2", "", "delete physicalgpu " + gpu).refusal())
                .contains("only the PhysicalGPUs of that node");
        assertThat(as(cluster, "node-2", "", "label node node-1 gpu.deckhouse.io/vendor-")
                        .refusal())
                .contains("only the vendor label");
        assertThat(as(cluster, "node-1", "", "label node node-1 tier=gold").refusal())
                .contains("only the vendor label");
        assertThat(as(cluster, "node-1", "", "taint node node-1 a=b:NoSchedule").refusal())
                .contains("only the vendor label");
        assertThat(as(cluster, "node-1", "", "create configmap --namespace=kerf node-2-mig-config")
                        .refusal())
                .contains("only the presets of that node");
        assertThat(as(cluster, "node-1", """
            apiVersion: gpu.deckhouse.io/v1alpha1
            kind: PhysicalGPU
            metadata:
              name: node-12-0000-18-00-0
              ownerReferences: [{apiVersion: v1, kind: Node, name: node-1, uid: any}]
            """, "create -f -").refusal()).contains("only the PhysicalGPUs of that node");
    }

    @Test
    void neitherPartReadsSecretsAndANodeWritesNoSlice(Cluster cluster) {
        for (String question : List.of(
                "kerf-node get secrets",
                "kerf-node create resourceslices",
                "kerf-node create pods",
                "kerf-controller list secrets",
                "kerf-controller create pods",
                "kerf-controller delete nodes")) {
            String[] words = question.split(" ", -1);
            Result answer = cluster.tryKubectl(
                    "",
                    List.of(
                            "auth",
                            "can-i",
                            words[1],
                            words[2],
                            "--namespace=kerf",
                            "--as=system:serviceaccount:kerf:" + words[0]));

            assertThat(answer.out().strip()).as(question).isEqualTo("no");
        }
    }

    @Test
    void aNewCertificateIsServedWithoutARestart(Cluster cluster, Namespace namespace) {
        Namespace kerf = cluster.kerf();
        List<JsonNode> containers = controllers(kerf);
        for (int renewal = 0; renewal < 2; renewal++) {
            String before = certificate(kerf);
            kerf.kubectl("patch", "secret", "kerf-webhook", "--type=merge", "-p", "{\"data\": {\"tls.crt\": null}}");
            eventually(() -> assertThat(certificate(kerf)).isNotEmpty().isNotEqualTo(before));
        }

        // The first certificate is no longer trusted, and a changed bundle makes the API server connect anew.
        eventually(() -> assertThat(cluster.get("mutatingwebhookconfiguration", "kerf-webhook")
                        .at("/webhooks/0/clientConfig/caBundle"))
                .isEqualTo(kerf.get("secret", "kerf-webhook").at("/data/ca.crt")));
        eventually(() -> namespace.run("after", "gpu", 1));
        assertThat(controllers(kerf)).isEqualTo(containers);
    }

    /** A dry run with the kind of token that kerf-node has on that node. */
    private static Result as(Cluster cluster, String node, String input, String command) {
        String token = cluster.kerf()
                .kubectl("create", "token", "kerf-node", "--bound-object-kind=Node", "--bound-object-name=" + node)
                .out()
                .strip();
        return cluster.tryKubectl(
                input,
                Stream.concat(
                                Stream.of(command.split(" ", -1)),
                                Stream.of("--dry-run=server", "--user=bearer", "--token=" + token))
                        .toList());
    }

    private static String certificate(Namespace kerf) {
        return kerf.get("secret", "kerf-webhook").at("/data/tls.crt").asString("");
    }

    private static List<JsonNode> controllers(Namespace kerf) {
        return kerf.list("pods", "-l", "app.kubernetes.io/name=kerf-controller").stream()
                .map(pod -> pod.at("/status/containerStatuses/0/containerID"))
                .toList();
    }
}
