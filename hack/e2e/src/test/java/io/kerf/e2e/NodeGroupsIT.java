package io.kerf.e2e;

import static io.kerf.e2e.harness.PluginNode.GPU;
import static io.kerf.e2e.harness.PluginNode.pod;
import static io.kerf.e2e.harness.Waiting.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.e2e.harness.Cluster;
import io.kerf.e2e.harness.Kubectl;
import io.kerf.e2e.harness.Namespace;
import io.kerf.e2e.harness.OnCluster;
import io.kerf.e2e.harness.PluginNode;
import io.kerf.e2e.harness.Testbed;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

@OnCluster(value = OnCluster.WITHOUT_DRA, last = true)
class NodeGroupsIT {
    private static final String CRD = """
        apiVersion: apiextensions.k8s.io/v1
        kind: CustomResourceDefinition
        metadata: {name: nodegroups.deckhouse.io}
        spec:
          group: deckhouse.io
          scope: Cluster
          names: {kind: NodeGroup, plural: nodegroups}
          versions:
            - name: v1
              served: true
              storage: true
              schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
        """;

    private static String nodeGroup(String gpu) {
        return "{apiVersion: deckhouse.io/v1, kind: NodeGroup, metadata: {name: gpus}, spec: {nodeType: Static, gpu: %s}}"
                .formatted(gpu);
    }

    @Test
    void twoNodesInDifferentGroupsShareDifferently(Cluster cluster, Namespace namespace, Testbed testbed) {
        Cluster added = testbed.addNode("--gpus a30:1");
        var first = new PluginNode(cluster, "node-1");
        var second = new PluginNode(cluster, added.nodeName());
        List<String> agents = List.of(agent(cluster), agent(added));
        first.label("pool=serving");
        first.upgrade(
                "devicePlugin: {groups: [{name: serving, nodeSelector: {pool: serving}, sharing: MPS, replicas: 2}]}");
        // The label may well come before the CRD.
        second.label("node.deckhouse.io/group=gpus");
        cluster.apply("---\n" + CRD);
        eventually(
                () -> cluster.apply("---\n" + nodeGroup("{sharing: TimeSlicing, timeSlicing: {partitionCount: 3}}")));

        first.awaitAllocatable(Map.of(GPU, 2));
        second.awaitAllocatable(Map.of(GPU, 3));
        String probe = "[cuda-probe, --show, --expect, 'mps:50', --hold, forever]";
        namespace.apply(pod("capped", probe, GPU + ": 1", "nvidia.com/gpu.sharing-strategy: mps"));
        namespace.apply(pod("sliced", GPU + ": 1", "nvidia.com/gpu.sharing-strategy: time-slicing"));
        assertThat(namespace.probed("capped")).containsKey("device");
        assertThat(namespace.listing("sliced").gpus()).hasSize(1);
        eventually(() -> assertThat(List.of(first.holders(), second.holders()))
                .containsExactly(List.of("capped"), List.of("sliced")));

        cluster.apply(
                "---\n"
                        + nodeGroup(
                                "{sharing: MIG, mig: {partedConfig: custom, customConfigs: [{index: 0, slices: [{profile: 2g.12gb, count: 2}]}]}}"));
        second.awaitAllocatable(Map.of("nvidia.com/mig-2g.12gb", 2));
        eventually(() -> assertThat(namespace.names("pods")).containsExactly("capped"));
        assertThat(List.of(agent(cluster), agent(added))).isEqualTo(agents);
    }

    private static String agent(Cluster node) {
        return Kubectl.nameOf(node.podOf("kerf-node"));
    }
}
