package io.kerf.controller.cache;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.Taint;
import io.kerf.api.Names;
import io.kerf.api.device.ProfileName;
import io.kerf.controller.Fixtures;
import io.kerf.controller.MockServers;
import io.kerf.controller.gpuclass.VendorSettings;
import io.kerf.controller.snapshot.StaleResourceNames;
import io.kerf.mockapi.MockApiServer;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.LinkedBlockingQueue;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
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
        var nodes = new NodeCache(server.client(), VendorSettings.of(Fixtures.NVIDIA)::among);
        nodes.start();

        assertThat(nodes.takesPods("node-1")).isEqualTo(takesPods);
        assertThat(nodes.takesPods("gone")).isFalse();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        v1.34.3       | {nvidia.com/gpu: 0}                      | true  | false
        v1.35.6-eks-1 | {nvidia.com/gpu: 8}                      | true  | false
        v1.37.2       | {nvidia.com/mig-1g.6gb.me: 0}            | false | true
        v1.37.2       | {cpu: 4, nvidia.com/gpu.shared: 0}       | false | false
        v1.38.0       | {nvidia.com/gpu: 0}                      | false | false
        v1.45.0       | {nvidia.com/gpu: 0}                      | false | false
        v1.100.0      | {nvidia.com/gpu: 0}                      | false | false
        """)
    void aNameOnTheNodeIsStaleUnlessItsKubeletHasTheFix(String kubelet, String capacity, boolean whole, boolean mig) {
        create(kubelet, capacity);
        var nodes = new NodeCache(server.client(), VendorSettings.of(Fixtures.NVIDIA)::among);
        nodes.start();

        assertThat(nodes.staleNames("node-1"))
                .isEqualTo(whole || mig ? stale(mig ? ProfileName.of("1g.6gb+me") : null) : StaleResourceNames.NONE);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        v1.36.3 | {cpu: 4}
        v1.38.0 | {nvidia.com/gpu: 0}
        """)
    void erasingTheNameOrUpgradingTheKubeletIsAChange(String kubelet, String capacity) throws InterruptedException {
        Node node = create("v1.36.3", "{nvidia.com/gpu: 0}");
        var nodes = new NodeCache(server.client(), VendorSettings.of(Fixtures.NVIDIA)::among);
        nodes.start();
        var seen = new LinkedBlockingQueue<StaleResourceNames>();
        nodes.onSchedulabilityChange(name -> seen.add(nodes.staleNames(name)));
        assertThat(seen.poll(30, SECONDS)).isEqualTo(stale(null));

        node.setStatus(node(kubelet, capacity).getStatus());
        server.client().resource(node).update();

        assertThat(seen.poll(30, SECONDS)).isEqualTo(StaleResourceNames.NONE);
    }

    @Test
    void theTaintOfAHoldIsKeptApart() {
        server.client()
                .resource(server.client()
                        .getKubernetesSerialization()
                        .unmarshal("""
                    metadata: {name: node-1}
                    spec: {taints: [{key: dedicated, effect: NoSchedule}, {key: %s, value: uid, effect: NoSchedule}]}
                    """.formatted(Names.HOLD_TAINT), Node.class))
                .create();
        var nodes = new NodeCache(server.client(), VendorSettings.of(Fixtures.NVIDIA)::among);
        nodes.start();

        assertThat(nodes.holdTaints()).isEqualTo(Map.of("node-1", "uid"));
        assertThat(nodes.all().getFirst().getSpec().getTaints())
                .map(Taint::getKey)
                .containsExactly("dedicated");
    }

    private static StaleResourceNames stale(ProfileName profile) {
        return new StaleResourceNames(Set.of(new StaleResourceNames.Devices.OfProfile("nvidia", profile)));
    }

    private Node create(String kubelet, String capacity) {
        return server.client().resource(node(kubelet, capacity)).create();
    }

    private Node node(String kubelet, String capacity) {
        return server.client().getKubernetesSerialization().unmarshal("""
            metadata: {name: node-1}
            spec: {}
            status: {nodeInfo: {kubeletVersion: %s}, capacity: %s}
            """.formatted(kubelet, capacity), Node.class);
    }
}
