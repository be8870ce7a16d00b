package io.kerf.e2e;

import static io.kerf.e2e.harness.Manifests.probe;
import static io.kerf.e2e.harness.PluginNode.GPU;
import static io.kerf.e2e.harness.Waiting.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.e2e.harness.Cluster;
import io.kerf.e2e.harness.Hardware;
import io.kerf.e2e.harness.Namespace;
import io.kerf.e2e.harness.OnCluster;
import io.kerf.e2e.harness.PluginNode;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;

/** MPS in both modes on a driver without the multi-user server, and the replacement of kerf-mps. */
@OnCluster(
        value = "--gpus h100:1 --driver 550.163.01 -- --set controller.replicas=1,defaultClass.offers={Whole,MPS}",
        last = true)
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class SingleUserMpsIT {
    private static final String SHARE = "gpu-mps-percent";
    private static final String PROBE = "cuda-probe --show --expect mps:25 --hold forever";

    @Test
    @Order(1)
    void podsOfOneUidShareAGpuAndAnotherIsToldWhyItWaits(Cluster cluster, Namespace namespace, Hardware hardware) {
        cluster.awaitDeviceClass(SHARE);
        namespace.apply(probe("first", SHARE, 30, "mps:30") + "  securityContext: {runAsUser: 1000}\n---\n"
                + probe("second", SHARE, 20, "mps:20") + "      securityContext: {runAsUser: 1000}\n");
        assertThat(namespace.probed("first")).containsEntry("mps", "yes").containsEntry("threads", "30");
        assertThat(namespace.probed("second"))
                .containsEntry("device", hardware.gpus().getFirst())
                .containsEntry("threads", "20");

        List<String> keeper = mpsPods(cluster);
        List<Long> daemons = hardware.mpsDaemons();
        reviseKerfMps(cluster, "busy");
        namespace.apply(ofAnotherUser("gpu.deckhouse.io/" + SHARE + ": 25"));
        awaitEvent(namespace, 1000);
        assertThat(mpsPods(cluster)).isEqualTo(keeper);
        assertThat(hardware.mpsDaemons()).isEqualTo(daemons);

        namespace.kubectl("delete", "pods", "first", "second");
        assertThat(namespace.probed("other")).containsEntry("threads", "25");
        namespace.kubectl("delete", "pod", "other");
        eventually(() -> assertThat(mpsPods(cluster)).hasSize(1).isNotEqualTo(keeper));
    }

    @Test
    @Order(2)
    void aNodeDeletesNoPodButItsOwnKerfMps(Cluster cluster) {
        cluster.exec("kubectl", "config", "set-credentials", "bearer");
        cluster.apply("{apiVersion: v1, kind: Node, metadata: {name: node-2}}");
        try {
            assertThat(tryDelete(cluster, "node-2", "kerf-mps")).contains("only the kerf-mps pod of that node");
            assertThat(tryDelete(cluster, "node-1", "kerf-controller")).contains("only the kerf-mps pod of that node");
        } finally {
            cluster.kubectl("delete", "node", "node-2");
        }
    }

    @Test
    @Order(3)
    void inDevicePluginModePodsThatComeWhileKerfMpsIsReplacedRunAndAnotherUidIsTold(
            Cluster cluster, Namespace namespace, Hardware hardware) {
        PluginNode node = new PluginNode(cluster, "node-1");
        node.upgrade("{dra: {enabled: false}, defaultClass: {enabled: false},"
                + " devicePlugin: {groups: [{name: all, sharing: MPS, replicas: 4}]}}");
        node.awaitAllocatable(Map.of(GPU, 4));

        // The finalizer keeps the old pod in the API, and so holds the replacement open.
        String old = mpsPods(cluster).getFirst();
        Namespace kerf = cluster.kerf();
        setFinalizers(kerf, old, "[example.com/hold]");
        reviseKerfMps(cluster, "idle");
        eventually(() -> assertThat(kerf.get("pod", old).path("metadata").has("deletionTimestamp"))
                .isTrue());
        String command = "[" + PROBE.replace(" ", ", ").replace("mps:25", "'mps:25'") + "]";
        namespace.apply(PluginNode.pod("a", command, GPU + ": 1", "") + "---\n"
                + PluginNode.pod("b", command, GPU + ": 1", ""));
        eventually(() -> assertThat(node.holders()).containsExactlyInAnyOrder("a", "b"));
        assertThat(hardware.mpsDaemons()).isEmpty();
        setFinalizers(kerf, old, "null");

        assertThat(List.of("a", "b"))
                .allSatisfy(pod -> assertThat(namespace.probed(pod))
                        .containsEntry("device", hardware.gpus().getFirst())
                        .containsEntry("threads", "25"));
        namespace.apply(ofAnotherUser(GPU + ": 1"));
        awaitEvent(namespace, 0);
    }

    /** Nothing in the manifest shows the uid, as with an image's USER. */
    private static String ofAnotherUser(String limits) {
        return PluginNode.pod("other", "[su, nobody, -c, 'exec /usr/bin/" + PROBE + "']", limits, "");
    }

    private static void awaitEvent(Namespace namespace, int serverUid) {
        eventually(
                () -> assertThat(namespace.kubectl("events", "--for=pod/other").out())
                        .contains("MpsServerBusy", "uid 65534 in container \"main\"", "belongs to uid " + serverUid));
        assertThat(namespace.logs("other", "main")).isEmpty();
    }

    private static void reviseKerfMps(Cluster cluster, String mark) {
        String patch = "spec: {template: {metadata: {annotations: {example.com/mark: %s}}}}".formatted(mark);
        cluster.kerf().kubectl("patch", "daemonset", "kerf-mps", "-p", patch);
    }

    private static void setFinalizers(Namespace kerf, String pod, String list) {
        kerf.kubectl("patch", "pod", pod, "--type=merge", "-p", "metadata: {finalizers: %s}".formatted(list));
    }

    private static List<String> mpsPods(Cluster cluster) {
        return cluster.kerf().names("pods", "--selector=app.kubernetes.io/name=kerf-mps");
    }

    private static String tryDelete(Cluster cluster, String node, String program) {
        Namespace kerf = cluster.kerf();
        String token = kerf.kubectl(
                        "create", "token", "kerf-node", "--bound-object-kind=Node", "--bound-object-name=" + node)
                .out()
                .strip();
        String selector = "--selector=app.kubernetes.io/name=" + program;
        return kerf.tryKubectl(
                        "",
                        List.of("delete", "pods", selector, "--dry-run=server", "--user=bearer", "--token=" + token))
                .refusal();
    }
}
