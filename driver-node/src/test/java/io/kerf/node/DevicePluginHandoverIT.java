package io.kerf.node;

import static io.kerf.node.TestNode.OTHER_GPU;
import static io.kerf.node.TestNode.OTHER_WHOLE;
import static io.kerf.node.TestNode.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.kerf.api.Names;
import io.kerf.api.adapter.Adapter;
import io.kerf.api.adapter.PciFilter;
import io.kerf.api.adapter.Vendor;
import io.kerf.kube.v1alpha1.PhysicalGPU;
import io.kerf.node.deviceplugin.DevicePluginSettings;
import io.kerf.node.kubelet.wire.Claim;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The GPUs pass between the modes, between resource names, and to and from another plugin. */
class DevicePluginHandoverIT extends WithDevicePlugin {
    @Test
    void noGpuGoesToTwoOwnersAcrossASwitchInEitherDirection() throws IOException {
        startAsDra();
        Claim cut = cluster.allocate("cut", TestNode.mig("1g6gb-at0"));
        node.kubelet.prepare(cut);

        node.stop();
        node.devicePlugin = new DevicePluginSettings(adapter, "kerf", "files");
        node.start(adapter);
        awaitAllocatable(Map.of(GPU, 1));
        assertThatThrownBy(() -> kubelet.allocate(GPU, List.of(uuid(0)))).hasMessageContaining("held by claim");
        admit("old", uuid(1));
        node.kubelet.unprepare(cut);
        awaitAllocatable(Map.of(GPU, 2));
        cluster.setCapacity(GPU, "2");

        node.stop();
        startAsDra();
        Claim next = cluster.allocate("next", OTHER_WHOLE);
        awaitAllocatable(Map.of(GPU, 0));
        awaitHolders(OTHER_GPU, "old");
        assertThat(node.kubelet.tryPrepare(next)).contains("held by pod team/old");
        cluster.setCapacity(GPU, "0");
        end("old");
        awaitAllocatable(Map.of());
        node.kubelet.prepare(next);
        eventually(() -> assertThat(cluster.nodeLabels())
                .containsEntry("nvidia.com/gpu.product", "NVIDIA-A30")
                .doesNotContainKeys("nvidia.com/gpu.replicas", "gpu.deckhouse.io/sharing-group"));
        assertThat(cluster.node().getStatus().getCapacity())
                .as("the names that the kubelet still remembers")
                .containsOnlyKeys(GPU);
    }

    @Test
    void capacityThatTheKubeletPostsAfterItsNameWasDroppedIsStillKerfs() throws IOException {
        node.period = Duration.ofSeconds(5);
        configure(SLICED.replace("{resources", "{renameByDefault: true, resources"));
        startAsPlugin();
        awaitAllocatable(Map.of(GPU + ".shared", 6));
        configure("version: v1");
        awaitAllocatable(Map.of(GPU + ".shared", 0, GPU, 2));

        cluster.setCapacity(GPU + ".shared", "6");
        configure(SLICED);
        awaitAllocatable(Map.of(GPU + ".shared", 0, GPU, 6));
        assertThat(admit("job", uuid(0) + "::0")).hasSize(1);
    }

    @Test
    void anAgentThatStartsWithoutTheApiServerOffersWhatTheLastOneDid() throws Exception {
        configure(SLICED);
        startAsPlugin();
        awaitAllocatable(Map.of(GPU, 6));
        cluster.client
                .resources(PhysicalGPU.class)
                .withName(PhysicalGPU.name(cluster.node().getMetadata().getName(), TestNode.GPU))
                .edit(gpu -> {
                    gpu.getMetadata().getLabels().put(Names.CORDON_LABEL, "true");
                    return gpu;
                });
        awaitAllocatable(Map.of(GPU, 3));
        List<String> offered = List.copyOf(kubelet.healthy(GPU));
        node.stop();
        awaitAllocatable(Map.of());

        cluster.forbidding = true;
        startAsPlugin();

        awaitAllocatable(Map.of(GPU, 3));
        assertThat(kubelet.healthy(GPU)).containsExactlyInAnyOrderElementsOf(offered);
        assertThat(spec(kubelet.allocate(GPU, offered.subList(0, 1)).getFirst()))
                .exists();
        machine.gpusim("lose", "1");
        awaitAllocatable(Map.of(GPU, 0));
    }

    @Test
    void soDoesOneThatIsShownTheNodeButNotThePodsOfOtherPlugins() throws Exception {
        startAsPlugin();
        awaitAllocatable(Map.of(GPU, 2));
        node.stop();
        awaitAllocatable(Map.of());

        Vendor nvidia = adapter.vendor();
        var vendor = new Vendor(
                nvidia.name(), nvidia.pciId(), List.of(), List.of(), Map.of(), PciFilter.ALL, List.of("nvidia/plugin"));
        Adapter other = intercept(
                Adapter.class, adapter, method -> method.equals("vendor") ? Optional.of(vendor) : Optional.empty());
        cluster.hidingPods = true;
        node.devicePlugin = new DevicePluginSettings(other, "kerf", "files");
        node.launch(other, "pod");

        awaitAllocatable(Map.of(GPU, 2));
    }

    @Test
    void afterMaintenanceItOnlyKeepsItsNamesUntilTheApiServerAnswers() throws Exception {
        startAsPlugin();
        awaitAllocatable(Map.of(GPU, 2));
        admit("running", uuid(0));
        cluster.label(Names.MAINTENANCE_LABEL, "true");
        awaitAllocatable(Map.of(GPU, 0));
        node.stop();
        awaitAllocatable(Map.of());

        cluster.label(Names.MAINTENANCE_LABEL, null);
        cluster.forbidding = true;
        startAsPlugin();
        awaitAllocatable(Map.of(GPU, 0));
        await().during(node.period.multipliedBy(5))
                .until(() -> kubelet.healthy(GPU).isEmpty());
        assertThat(kubelet.preStart(GPU, List.of(uuid(0)))).isEmpty();

        kubelet.restart();
        awaitAllocatable(Map.of(GPU, 0));

        cluster.forbidding = false;
        awaitAllocatable(Map.of(GPU, 2));
        awaitHolders(TestNode.GPU, "running");
    }

    @Test
    void withoutTheApiServerItStillTakesNoNameFromAnotherPlugin() throws Exception {
        startAsPlugin();
        awaitAllocatable(Map.of(GPU, 2));
        node.stop();
        awaitAllocatable(Map.of());

        cluster.forbidding = true;
        try (var _ = kubelet.listenAt("nvidia-gpu.sock")) {
            startAsPlugin();
            await().during(node.period.multipliedBy(10))
                    .until(() -> kubelet.allocatable().isEmpty());
        }
        awaitAllocatable(Map.of(GPU, 2));
    }

    @Test
    void givesWayToAnotherPluginAndThenKeepsOffItsPods() throws Exception {
        try (var _ = kubelet.listenAt("nvidia-gpu.sock")) {
            startAsPlugin();
            cluster.awaitCondition(TestNode.GPU, "Managed", "False", "nvidia-gpu.sock");
            assertThat(kubelet.allocatable()).isEmpty();
            cluster.setCapacity(GPU, "0");
            create("inherited");
            assignments.addFromPlugin("team", "inherited", GPU, List.of(uuid(0) + "::7"));
        }
        awaitHolders(TestNode.GPU, "inherited");
        eventually(() -> assertThat(kubelet.healthy(GPU)).containsExactly(uuid(1)));
        assertThat(node.cdi).isDirectoryNotContaining("glob:**.json");
        end("inherited");
        awaitAllocatable(Map.of(GPU, 2));

        assignments.addFromPlugin("team", "stranger", GPU, List.of("nvidia0"));
        eventually(() -> assertThat(kubelet.healthy(GPU)).isEmpty());
        assignments.remove("stranger");
        awaitAllocatable(Map.of(GPU, 2));
    }

    @ParameterizedTest
    @CsvSource({"true, held by pod team/inherited", "false, could be any GPU"})
    void aClaimThatComesTheMomentAnotherPluginHasGoneKeepsOffItsPods(boolean byUuid, String refusal) throws Exception {
        // So that only the claim has the kubelet's pods looked at.
        node.period = Duration.ofMinutes(5);
        cluster.setCapacity(GPU, "0");
        Claim claim = cluster.allocate("waiting", TestNode.WHOLE);
        try (var _ = kubelet.listenAt("nvidia-gpu.sock")) {
            startAsDra();
            cluster.awaitCondition(TestNode.GPU, "Managed", "False", "nvidia-gpu.sock");
            create("inherited");
            assignments.addFromPlugin("team", "inherited", GPU, List.of(byUuid ? uuid(0) : "nvidia0"));
        }

        assertThat(node.kubelet.tryPrepare(claim)).contains(refusal);
    }
}
