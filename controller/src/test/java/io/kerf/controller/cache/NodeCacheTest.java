package io.kerf.controller.cache;

import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.Node;
import io.kerf.controller.MockServers;
import io.kerf.mockapi.MockApiServer;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class NodeCacheTest {
    @AutoClose
    private final MockApiServer server = MockServers.start();

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        {}                                                                        | true
        {taints: [{key: nvidia.com/gpu, effect: NoSchedule}]}                     | true
        {taints: [{key: node.kubernetes.io/memory-pressure, effect: NoSchedule}]} | true
        {unschedulable: true}                                                     | false
        {taints: [{key: node.kubernetes.io/unreachable, effect: NoExecute}]}      | false
        {taints: [{key: node.kubernetes.io/disk-pressure, effect: NoSchedule}]}   | false
        """)
    void aNodeTakesPodsUnlessItIsCordonedOrUnwell(String spec, boolean takesPods) {
        var json = server.client().getKubernetesSerialization();
        server.client()
                .resource(json.unmarshal("metadata: {name: node-1}\nspec: " + spec, Node.class))
                .create();
        var nodes = new NodeCache(server.client());
        nodes.start();

        assertThat(nodes.takesPods("node-1")).isEqualTo(takesPods);
        assertThat(nodes.takesPods("gone")).isFalse();
    }
}
