package io.kerf.node;

import static io.kerf.node.TestNode.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.node.deviceplugin.DevicePluginSettings;
import java.io.IOException;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Device Plugin mode, with NVIDIA's adapter in a container of its own. */
class DevicePluginOverGrpcIT extends WithDevicePlugin {
    private NvidiaContainer container;

    @BeforeEach
    void startNode() throws IOException {
        container = new NvidiaContainer(adapter, node.root.getParent());
        node.devicePlugin = new DevicePluginSettings(container.remote, "kerf", "files");
        node.launch(container.remote, "pod");
        container.start();
    }

    @AfterEach
    void stopContainer() {
        node.stop();
        container.close();
    }

    @Test
    void theVendorsConfigNamesAndLabelsAreServed() throws IOException {
        awaitAllocatable(Map.of(GPU, 2));
        configure(SLICED + "\nflags: {gdsEnabled: true}");
        awaitAllocatable(Map.of(GPU, 6));
        admit("train", uuid(0) + "::1");
        awaitHolders(TestNode.GPU, "train");
        eventually(() -> assertThat(cluster.nodeLabels())
                .containsEntry("nvidia.com/gpu.product", "NVIDIA-A30-SHARED")
                .containsKey("nvidia.com/cuda.runtime-version.full"));
        awaitEvent("only in ConfigMap files, line 2: flags.gdsEnabled has no effect");

        configure(SLICED.replace("3", "many"));
        awaitEvent("only in ConfigMap files, line 1: sharing.timeSlicing");
        assertThat(kubelet.allocatable()).isEqualTo(Map.of(GPU, 6));
    }

    @Test
    void theDevicesAreUnhealthyWhileTheAdapterIsAwayAndAConfigWaitsForIt() throws IOException {
        awaitAllocatable(Map.of(GPU, 2));
        container.stop();
        awaitAllocatable(Map.of(GPU, 0));

        configure(SLICED);
        container.start();
        awaitAllocatable(Map.of(GPU, 6));
    }

    private void awaitEvent(String start) {
        eventually(() -> assertThat(cluster.client
                        .v1()
                        .events()
                        .inNamespace("default")
                        .list()
                        .getItems())
                .anyMatch(event -> event.getMessage().startsWith(start)));
    }
}
