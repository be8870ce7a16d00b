package io.kerf.node;

import static io.kerf.node.TestNode.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.fabric8.kubernetes.client.informers.ResourceEventHandler;
import io.kerf.kube.v1alpha1.PhysicalGPU;
import io.kerf.kube.v1alpha1.PhysicalGPUStatus;
import io.kerf.node.kubelet.FakePodResources;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The moments at which the GPUs pass between Kerf and NVIDIA's device plugin or DRA driver. */
class PluginMigrationIT extends WithDevicePlugin {
    private String inherited;

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void theKubeletIsNeverOfferedAGpuThatThePluginsPodHas(boolean listed) throws Exception {
        try (var _ = kubelet.listenAt("nvidia-gpu.sock")) {
            startAsPlugin();
            cluster.awaitCondition(TestNode.GPU, "Managed", "False", "nvidia-gpu.sock");
            inherit(listed);
        }

        awaitHolders(TestNode.GPU, "inherited");
        awaitAllocatable(Map.of(GPU, 1));
        assertThat(kubelet.everHealthy()).containsExactly(uuid(1));
        end("inherited");
        Files.delete(node.pods.resolve(inherited));
        awaitAllocatable(Map.of(GPU, 2));
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void noPhysicalGpuIsShownFreeWhileThePluginsPodHasIt(boolean listed) throws Exception {
        inherit(listed);
        List<PhysicalGPUStatus> shown = new CopyOnWriteArrayList<>();
        var recorder = new ResourceEventHandler<PhysicalGPU>() {
            @Override
            public void onAdd(PhysicalGPU gpu) {
                if (gpu.getStatus() != null) {
                    shown.add(gpu.getStatus());
                }
            }

            @Override
            public void onUpdate(PhysicalGPU before, PhysicalGPU gpu) {
                onAdd(gpu);
            }

            @Override
            public void onDelete(PhysicalGPU gpu, boolean unknown) {}
        };

        try (var _ = cluster.client
                .resources(PhysicalGPU.class)
                .withName(PhysicalGPU.name(FakeCluster.NODE, TestNode.GPU))
                .inform(recorder)) {
            startAsDra();
            eventually(
                    () -> assertThat(shown).anyMatch(status -> !status.holders().isEmpty()));
        }

        assertThat(shown).noneMatch(status -> status.holders().isEmpty());
        cluster.awaitCondition(TestNode.OTHER_GPU, "Managed", "True", "");
    }

    @Test
    void noClaimIsPreparedWhileAPodOfNvidiasDraDriverRuns() throws IOException {
        assignments.addFromClaim("team", "old", "gpu", "gpu.nvidia.com", "gpu-1");
        assignments.addFromClaim("team", "worker", "imex", "compute-domain.nvidia.com", "channel-0");
        startAsDra();
        var claim = cluster.allocate("next", TestNode.WHOLE);

        assertThat(node.kubelet.tryPrepare(claim))
                .contains("pod team/old has a device from the DRA driver gpu.nvidia.com");

        assignments.remove("old");
        eventually(() -> assertThat(node.kubelet.tryPrepare(claim)).isEmpty());
    }

    /** A kubelet that has just restarted lists no pod. */
    @Test
    void norWhileOnlyTheKubeletsCheckpointKnowsOfThatPod() throws IOException {
        String uid = create("old").getMetadata().getUid();
        Path folder = Files.createDirectories(node.pods.resolve(uid));
        String data = """
                {"ClaimInfoStateList": [{"ClaimUID": "c", "PodUIDs": {"%s": {}}, "DriverState": {"gpu.nvidia.com": {}}}]}""".formatted(uid);
        Files.writeString(
                node.pods.resolveSibling("dra_manager_state"),
                "{\"Data\": \"%s\"}".formatted(data.replace("\"", "\\\"")));
        startAsDra();
        var claim = cluster.allocate("next", TestNode.WHOLE);

        assertThat(node.kubelet.tryPrepare(claim))
                .contains("pod team/old has a device from the DRA driver gpu.nvidia.com");

        Files.delete(folder);
        eventually(() -> assertThat(node.kubelet.tryPrepare(claim)).isEmpty());
    }

    @Test
    void noGpuIsListedWhileAPodOfNvidiasDraDriverRuns() throws IOException {
        assignments.addFromClaim("team", "old", "gpu", "gpu.nvidia.com", "gpu-1");
        startAsPlugin();
        eventually(() -> assertThat(
                        cluster.client.v1().events().inAnyNamespace().list().getItems())
                .anyMatch(event -> event.getMessage().contains("pod team/old")));
        assertThat(kubelet.everHealthy()).isEmpty();

        assignments.remove("old");
        awaitAllocatable(Map.of(GPU, 2));
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aPluginThatComesBackOutlivesKerf(boolean replaced) throws Exception {
        startAsPlugin();
        awaitAllocatable(Map.of(GPU, 2));
        cluster.setCapacity(GPU, "2");
        Path names = node.records.resolveSibling("resources");

        try (var _ = kubelet.serveAt("nvidia-gpu.sock", GPU, "theirs")) {
            if (replaced) {
                node.stop();
                startAsPlugin();
            }
            eventually(() -> assertThat(names).content().doesNotContain(GPU));
            node.stop();

            await().during(Duration.ofSeconds(1))
                    .atMost(Duration.ofSeconds(30))
                    .until(() -> kubelet.healthy(GPU).equals(List.of("theirs")));
        }

        startAsPlugin();
        cluster.awaitCondition(TestNode.GPU, "Managed", "False", "the device plugin for nvidia.com/gpu");
    }

    @Test
    void theDriversPodsAreLookedForUntilTheKubeletAnswers() throws IOException {
        assignments.close();
        Files.deleteIfExists(node.kubeletDirectory.resolve("pod-resources/kubelet.sock"));
        startAsDra();
        cluster.awaitCondition(TestNode.GPU, "Managed", "True", "");
        var claim = cluster.allocate("next", TestNode.WHOLE);

        Path elsewhere = node.root.resolve("late");
        assignments = new FakePodResources(elsewhere);
        assignments.addFromClaim("team", "old", "gpu", "gpu.nvidia.com", "gpu-1");
        Path socket = Path.of("pod-resources/kubelet.sock");
        Files.move(elsewhere.resolve(socket), node.kubeletDirectory.resolve(socket));

        assertThat(node.kubelet.tryPrepare(claim)).contains("pod team/old");
    }

    @Test
    void theNamesStayRegisteredWhileTheKubeletListsNoPods() throws IOException {
        startAsPlugin();
        awaitAllocatable(Map.of(GPU, 2));
        cluster.setCapacity(GPU, "2");
        node.stop();
        awaitAllocatable(Map.of());
        assignments.close();

        startAsPlugin();
        awaitAllocatable(Map.of(GPU, 0));

        assignments = new FakePodResources(node.kubeletDirectory);
        awaitAllocatable(Map.of(GPU, 2));
    }

    /** The kubelet does not list a plain init container's device, and has it only in its checkpoint. */
    private void inherit(boolean listed) throws IOException {
        cluster.setCapacity(GPU, "0");
        inherited = create("inherited").getMetadata().getUid();
        Files.createDirectories(node.pods.resolve(inherited));
        List<String> replica = List.of(uuid(0) + "::7");
        kubelet.assign(inherited, "main", GPU, replica);
        if (listed) {
            assignments.addFromPlugin("team", "inherited", GPU, replica);
        }
        assignments.latency = Duration.ofMillis(500);
    }
}
