package io.kerf.node;

import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.api.device.PciAddress;
import io.kerf.node.kubelet.wire.Claim;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** Two simulated GPUs whose sysfs acts on writes. A test arranges the machine, and then starts the agent. */
abstract class WithPassthrough extends WithSimulatedGpus {
    @BeforeEach
    void buildMachine() {
        build("--gpus", "h100:2");
        machine.mountKernel();
    }

    @AfterEach
    void unmountKernel() {
        machine.unmountKernel();
    }

    void startWatching() throws IOException {
        restart();
        awaitWell(TestNode.GPU);
        awaitWell(TestNode.OTHER_GPU);
    }

    Claim passthrough(String name, String... devices) {
        return cluster.store(Allocated.passthrough(name, devices));
    }

    JsonNode gpus() {
        return machine.status().path("gpus");
    }

    /** Empty for a GPU that has none. */
    List<String> drivers() {
        return gpus().valueStream()
                .map(gpu -> gpu.path("kernelDriver").stringValue(""))
                .toList();
    }

    JsonNode spec(Claim claim) {
        return JsonMapper.shared().readTree(node.spec(claim));
    }

    /** Those of the claim's first device, such as {@code /dev/iommu 10:121}. */
    List<String> nodes(Claim claim) {
        return spec(claim)
                .at("/devices/0/containerEdits/deviceNodes")
                .valueStream()
                .map(each ->
                        "%s %s:%s".formatted(each.path("path").stringValue(), each.path("major"), each.path("minor")))
                .toList();
    }

    void awaitDriver(PciAddress gpu, String status, String message) {
        cluster.awaitCondition(gpu, "DriverReady", status, message);
    }

    void assertRefusedWithNothingChanged(Claim claim, String... words) {
        JsonNode before = gpus();

        assertThat(kubelet.tryPrepare(claim)).contains(words);

        assertThat(gpus()).isEqualTo(before);
        assertThat(List.of(node.record(claim), node.spec(claim))).noneMatch(Files::exists);
    }

    /** Shows that the GPU is back with the adapter, and watched. */
    void assertServedWhole() {
        awaitDriver(TestNode.GPU, "True", "the vendor's driver has the GPU");
        Claim next = cluster.allocate("next", TestNode.WHOLE);
        kubelet.prepare(next);
        assertThat(nodes(next)).containsExactly("/dev/nvidia1 195:1");
    }
}
