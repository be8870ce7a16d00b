package io.kerf.node.kubelet;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class PodResourcesTest {
    @TempDir
    Path directory;

    @Test
    void listsEachDeviceOnceAndLeavesOutOtherDrivers() throws IOException {
        try (FakePodResources kubelet = new FakePodResources(directory);
                PodResources resources = new PodResources(directory)) {
            kubelet.addFromPlugin("team", "old", "vendor.example/gpu", List.of("a", "a"));
            kubelet.addFromClaim("team", "new", "card", "gpu-0000-18-00-0");
            kubelet.addFromClaim("team", "network", "port", "net.example", "eth1");

            assertThat(resources.list())
                    .containsExactly(
                            new Assignment("team", "old", "main", new Assignment.FromPlugin("vendor.example/gpu", "a")),
                            new Assignment(
                                    "team", "new", "main", new Assignment.FromClaim("card", "gpu-0000-18-00-0")));
        }
    }

    @Test
    void anAbsentKubeletIsNotTakenForAnEmptyNode() {
        try (PodResources resources = new PodResources(directory)) {
            assertThatIOException().isThrownBy(resources::list).withMessageContaining("pod-resources/kubelet.sock");
        }
    }
}
