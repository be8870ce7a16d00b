package io.kerf.e2e;

import static io.kerf.e2e.harness.Manifests.LIST_AND_STAY;
import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.e2e.harness.Listing;
import io.kerf.e2e.harness.Namespace;
import io.kerf.e2e.harness.Node;
import io.kerf.e2e.harness.OnCluster;
import io.kerf.e2e.harness.Result;
import io.kerf.e2e.harness.SideBySide;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What a container finds inside itself. */
@OnCluster(SideBySide.CLUSTER)
class ContainersIT {
    @SideBySide
    @ParameterizedTest
    @ValueSource(strings = {"gpu", "gpu-1g10gb"})
    void eachContainerSeesOnlyItsOwnDeviceThoughItsImageAsksForAll(String resource, Namespace namespace) {
        namespace.apply("""
            apiVersion: v1
            kind: Pod
            metadata: {name: trio}
            spec:
              containers:
                - name: first
                  image: localhost/workload-visible-all:1
                  command: %2$s
                  resources: {limits: {gpu.deckhouse.io/%1$s: 1}}
                - name: second
                  image: localhost/workload-visible-all:1
                  command: %2$s
                  resources: {limits: {gpu.deckhouse.io/%1$s: 1}}
                - name: none
                  image: localhost/workload-visible-all:1
                  command: %2$s
            """.formatted(resource, LIST_AND_STAY));

        List<Listing> seen = List.of(namespace.listing("trio", "first"), namespace.listing("trio", "second"));
        assertThat(seen).doesNotHaveDuplicates().allSatisfy(container -> {
            assertThat(container.gpus()).hasSize(1);
            assertThat(container.partitions()).hasSize(resource.equals("gpu") ? 0 : 1);
        });
        // Left at "all", the variable would make NVIDIA's runtime add every GPU.
        assertThat(inside(namespace, "first", "echo $NVIDIA_VISIBLE_DEVICES").lines())
                .containsExactly("void");
        assertThat(inside(namespace, "none", "ls /dev").lines()).noneMatch(device -> device.startsWith("nvidia"));
    }

    @SideBySide
    @ParameterizedTest(name = "{0}, toolkit {1}")
    @CsvSource({"gpu, off", "gpu, on", "gpu-1g10gb, off", "gpu-1g10gb, on"})
    void aNonRootContainerWithItsOwnLibraryPathCanUseCuda(
            String resource, String toolkit, Node node, Namespace namespace) {
        node.exec("gpusim", "toolkit", toolkit);
        try {
            namespace.apply("""
                apiVersion: v1
                kind: Pod
                metadata: {name: cuda}
                spec:
                  securityContext: {runAsUser: 1000, runAsGroup: 1000}
                  containers:
                    - name: main
                      image: localhost/workload:1
                      command: %s
                      env: [{name: LD_LIBRARY_PATH, value: /opt/app/lib}]
                      resources: {limits: {gpu.deckhouse.io/%s: 1}}
                """.formatted(LIST_AND_STAY, resource));
            namespace.awaitRunning("cuda");

            namespace.kubectl("exec", "cuda", "--", "cuda-probe");
            namespace.kubectl("exec", "cuda", "--", "test", "-c", "/dev/nvidia-uvm", "-a", "-w", "/dev/nvidia-uvm");
            // Without these, runc 1.1 under systemd would take the devices away at the next reload.
            List<String> numbers = namespace
                    .kubectl("exec", "cuda", "--", "sh", "-c", "find /dev/nvidia* -type c | xargs stat -c %t:%T")
                    .lines();
            assertThat(numbers).hasSize(resource.equals("gpu") ? 5 : 7);
            assertThat(numbers).allSatisfy(hex -> {
                String[] parts = hex.split(":", 2);
                String entry =
                        "/dev/char/%d:%d".formatted(Integer.parseInt(parts[0], 16), Integer.parseInt(parts[1], 16));
                assertThat(node.exec("stat", "-L", "-c", "%t:%T", entry).lines())
                        .containsExactly(hex);
            });
            String hooks = node.exec("sh", "-c", "cat /var/run/cdi/*").out();
            assertThat(hooks.contains("nvidia-cdi-hook"))
                    .as("the spec has hooks")
                    .isEqualTo(toolkit.equals("on"));
        } finally {
            node.exec("gpusim", "toolkit", "off");
        }
    }

    private static Result inside(Namespace namespace, String container, String script) {
        namespace.waitFor("pod/trio", "--for=condition=Ready");
        return namespace.kubectl("exec", "trio", "--container", container, "--", "sh", "-c", script);
    }
}
