package io.kerf.e2e;

import io.kerf.e2e.harness.Cluster;
import io.kerf.e2e.harness.OnCluster;
import io.kerf.e2e.harness.PluginNode;
import org.junit.jupiter.api.BeforeAll;

@OnCluster(value = OnCluster.WITHOUT_DRA, node = "--gpus a100-80:2")
class DevicePluginLayoutTourIT extends LayoutTour {
    @BeforeAll
    static void useTheMixedStrategy(Cluster cluster) {
        new PluginNode(cluster, cluster.nodeName()).label("nvidia.com/device-plugin.config=mixed");
    }

    @Override
    String gpu() {
        return PluginNode.GPU;
    }

    @Override
    String migDevice(String profile) {
        return "nvidia.com/mig-" + profile;
    }
}
