package io.kerf.node;

import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.adapter.nvidia.HostPaths;
import io.kerf.adapter.nvidia.NvidiaAdapter;
import io.kerf.api.adapter.Adapter;
import io.kerf.api.device.PciAddress;
import io.kerf.kube.v1alpha1.PhysicalGPU;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.io.TempDir;

/** The agent with the real NVIDIA adapter, on simulated GPUs. */
abstract class WithSimulatedGpus {
    @TempDir
    Path root;

    Simulator machine;
    TestNode node;
    FakeCluster cluster;
    FakeKubelet kubelet;
    private Adapter adapter;

    void build(String... options) {
        machine = Simulator.init(root.resolve("m"), options);
        node = new TestNode(machine.root());
        cluster = node.cluster;
        kubelet = node.kubelet;
    }

    /** Returns once the first two GPUs are watched. */
    void start(String... options) throws IOException {
        build(options);
        restart();
        awaitWell(TestNode.GPU);
        awaitWell(TestNode.OTHER_GPU);
    }

    NodeAgent restart() throws IOException {
        stopAgent();
        adapter = new NvidiaAdapter(new HostPaths(machine.root(), Path.of("/"), Path.of("/proc"), Path.of("/sys")));
        return node.start(adapter);
    }

    void stopAgent() {
        node.stop();
        if (adapter != null) {
            adapter.disconnect();
        }
    }

    @AfterEach
    void stop() {
        machine.gpusim("clear");
        stopAgent();
        node.close();
    }

    void awaitWell(PciAddress gpu) {
        cluster.awaitCondition(gpu, "HardwareHealthy", "True", "");
    }

    void awaitSick(PciAddress gpu, String cause) {
        cluster.awaitCondition(gpu, "HardwareHealthy", "False", cause);
    }

    /** Waits until the agent has asked after the GPUs' health several times. */
    void awaitPolls() {
        int before = machine.calls("DeviceGetFieldValues");
        TestNode.eventually(
                () -> assertThat(machine.calls("DeviceGetFieldValues")).isGreaterThan(before + 8));
    }

    /** The reasons of the GPU's Events. */
    List<String> events(PciAddress gpu) {
        return cluster.client.v1().events().inNamespace("default").list().getItems().stream()
                .filter(event -> event.getInvolvedObject().getName().equals(PhysicalGPU.name(FakeCluster.NODE, gpu)))
                .map(event -> event.getReason())
                .toList();
    }

    /** Null removes the label. */
    void label(String key, String value) {
        TestNode.eventually(() -> assertThat(cluster.nodeLabels()).containsKey("gpu.deckhouse.io/vendor"));
        cluster.label(key, value);
    }
}
