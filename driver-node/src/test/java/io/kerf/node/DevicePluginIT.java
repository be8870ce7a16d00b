package io.kerf.node;

import static io.kerf.node.TestNode.CARD;
import static io.kerf.node.TestNode.OTHER_CARD;
import static io.kerf.node.TestNode.OTHER_WHOLE;
import static io.kerf.node.TestNode.WHOLE;
import static io.kerf.node.TestNode.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fabric8.kubernetes.api.model.ConfigMapBuilder;
import io.fabric8.kubernetes.api.model.Event;
import io.fabric8.kubernetes.api.model.PodBuilder;
import io.fabric8.kubernetes.api.model.Quantity;
import io.kerf.adapter.nvidia.HostPaths;
import io.kerf.adapter.nvidia.NvidiaAdapter;
import io.kerf.adapter.nvidia.mps.MpsDaemons;
import io.kerf.adapter.nvidia.mps.Supervisor;
import io.kerf.api.device.PciAddress;
import io.kerf.kube.v1alpha1.PhysicalGPUStatus.Holder;
import io.kerf.node.kubelet.FakeDeviceManager;
import io.kerf.node.kubelet.FakePodResources;
import io.kerf.node.kubelet.wire.Claim;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Device Plugin mode with the real NVIDIA adapter, on two simulated GPUs. */
class DevicePluginIT {
    private static final String GPU = "nvidia.com/gpu";
    private static final String SLICED = "sharing: {timeSlicing: {resources: [{name: gpu, replicas: 3}]}}";

    private Simulator machine;
    private TestNode node;
    private FakeCluster cluster;
    private FakeDeviceManager kubelet;
    private FakePodResources assignments;
    private NvidiaAdapter adapter;
    private Supervisor mps;

    @BeforeEach
    void build(@TempDir Path root) throws IOException {
        machine = Simulator.init(root.resolve("m"), "--gpus", "a30:2");
        node = new TestNode(machine.root());
        node.period = Duration.ofMillis(300);
        cluster = node.cluster;
        kubelet = new FakeDeviceManager(node.kubeletDirectory);
        assignments = new FakePodResources(node.kubeletDirectory);
        var mounts = new WithSharedCards.FakeMounts();
        mps = new Supervisor(root.resolve("mps"), mounts);
        adapter = new NvidiaAdapter(
                new HostPaths(machine.root(), Path.of("/"), Path.of("/proc"), Path.of("/sys")),
                new MpsDaemons(root.resolve("mps"), mounts));
        Files.createDirectories(node.pods);
        store("kerf-device-plugin", "values.yaml", "{migStrategy: mixed, defaultFile: only}");
        configure("version: v1");
    }

    @AfterEach
    void stop() throws IOException {
        mps.close();
        node.close();
        adapter.disconnect();
        kubelet.close();
        assignments.close();
    }

    @ParameterizedTest
    @CsvSource({"UNKNOWN, nvidia.com/vgpu.present", "TIMEOUT, nvidia.com/gpu.count"})
    void aQueryThatFailsKeepsNoOtherLabelOffTheNode(String code, String other) throws IOException {
        machine.gpusim("fail", "SystemGetCudaDriverVersion", code);
        startAsPlugin();
        TestNode.eventually(() -> assertThat(cluster.nodeLabels())
                .containsKeys("nvidia.com/gpu.product", "gpu.deckhouse.io/sharing-group", other)
                .doesNotContainKey("nvidia.com/cuda.runtime-version.full"));

        machine.gpusim("clear");
        TestNode.eventually(
                () -> assertThat(cluster.nodeLabels()).containsEntry("nvidia.com/cuda.runtime-version.full", "13.0"));
    }

    @Test
    void aPodHoldsItsCardUntilItEndsOnAClusterWithoutDra() throws IOException {
        cluster.lacksDra = true;
        startAsPlugin();
        awaitAllocatable(Map.of(GPU, 2));
        assertThat(kubelet.devices(GPU)).allMatch(device -> device.getTopology().getNodesCount() == 1);
        assertThat(kubelet.prefer(GPU, kubelet.healthy(GPU), 1)).containsExactly(uuid(0));

        assertThat(admit("job", uuid(0))).singleElement().asString().startsWith("gpu.deckhouse.io/claim=" + WHOLE);
        awaitHolders(CARD, "job");
        kubelet.restart();
        awaitAllocatable(Map.of(GPU, 2));
        machine.gpusim("lose", "1");
        awaitAllocatable(Map.of(GPU, 1));
        machine.gpusim("heal", "1");
        awaitAllocatable(Map.of(GPU, 2));

        end("job");
        awaitHolders(CARD);
        assertThat(node.cdi).isEmptyDirectory();
        assertThat(node.kubeletDirectory.resolve("plugins_registry")).doesNotExist();
    }

    @Test
    void aNewConfigReachesACardOnceItsPodsHaveLeftAndAWrongOneChangesNothing() throws Exception {
        startAsPlugin();
        awaitAllocatable(Map.of(GPU, 2));
        admit("alone", uuid(0));
        configure(SLICED);
        awaitAllocatable(Map.of(GPU, 3));
        assertThatThrownBy(() -> kubelet.allocate(GPU, List.of(uuid(0) + "::0")))
                .hasMessageContaining("held by pod");
        admit("sharing", uuid(1) + "::2");
        end("alone");
        awaitAllocatable(Map.of(GPU, 6));
        eventually(() -> assertThat(cluster.nodeLabels())
                .containsEntry("nvidia.com/gpu.product", "NVIDIA-A30-SHARED")
                .containsEntry("gpu.deckhouse.io/sharing-group", "file.only"));

        configure(SLICED.replace("3", "many"));
        eventually(() -> assertThat(cluster.client
                        .v1()
                        .events()
                        .inNamespace("default")
                        .list()
                        .getItems())
                .map(Event::getMessage)
                .anyMatch(message -> message.startsWith("only in ConfigMap files, line 1: sharing.timeSlicing")));
        assertThat(kubelet.allocatable()).isEqualTo(Map.of(GPU, 6));

        configure(SLICED.replace("3", "2").replace("{resources", "{failRequestsGreaterThanOne: true, resources"));
        awaitAllocatable(Map.of(GPU, 4));
        assertThat(kubelet.allocate(GPU, List.of(uuid(0) + "::0", uuid(1) + "::0")))
                .containsExactly(
                        "gpu.deckhouse.io/refused=asks-for-2-of-nvidia.com_gpu:this-node-shares-it-by-TimeSlicing-and-gives-at-most-1");
        eventually(() -> assertThat(cluster.nodeLabels()).containsEntry(GPU + ".max-per-container", "1"));
        try (var _ = kubelet.listenAt("nvidia-gpu.sock")) {
            eventually(() -> assertThat(cluster.nodeLabels())
                    .doesNotContainKey(GPU + ".max-per-container")
                    .containsKey(GPU + ".product"));
        }
    }

    @Test
    void hundredsOfTimeSlicesCostOneRecordAndOneSpecForEachCard() throws IOException {
        configure(SLICED.replace("3", "1000"));
        startAsPlugin();
        awaitAllocatable(Map.of(GPU, 2000));
        List<String> ids = kubelet.prefer(GPU, kubelet.healthy(GPU), 900);

        assertThat(admit("many", ids.toArray(String[]::new))).hasSize(2);
        awaitHolders(CARD, "many");
        awaitHolders(OTHER_CARD, "many");
        admit("next", uuid(0) + "::999");
        cluster.awaitStatus(
                CARD,
                status -> assertThat(status.holders()).map(Holder::claim).containsExactlyInAnyOrder("many", "next"));
        end("many");
        awaitHolders(CARD, "next");
        awaitHolders(OTHER_CARD);
    }

    @Test
    void noCardGoesToTwoOwnersAcrossASwitchInEitherDirection() throws IOException {
        startAsDra();
        Claim cut = cluster.allocate("cut", TestNode.mig("1g6gb-at0"));
        node.kubelet.prepare(cut);

        node.stop();
        node.devicePlugin = new PluginSettings(adapter.dialect(Instant.EPOCH), "kerf", "files");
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
        awaitHolders(OTHER_CARD, "old");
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
    void partitionsGoByTheirProfileAndMpsReplicasComeOneAtATime() throws IOException {
        Thread.ofPlatform().daemon().start(new FutureTask<>(() -> {
            mps.serve();
            return true;
        }));
        machine.smi("-i", "0", "-mig", "1");
        machine.smi("mig", "-i", "0", "-cgi", "1g.6gb,1g.6gb", "-C");
        configure("sharing: {mps: {resources: [{name: gpu, replicas: 8}]}}");
        startAsPlugin();
        String small = "nvidia.com/mig-1g.6gb";
        awaitAllocatable(Map.of(GPU, 8, small, 2));
        eventually(() -> assertThat(cluster.nodeLabels())
                .containsEntry(small + ".engines.copy", "1")
                .containsEntry("nvidia.com/gpu.sharing-strategy", "mps"));

        assertThat(kubelet.allocate(small, kubelet.healthy(small))).hasSize(2);
        // No pod has the partitions, as after an admission that failed.
        eventually(() -> assertThat(node.cdi).isEmptyDirectory());
        assertThat(admit("greedy", uuid(1) + "::0", uuid(1) + "::1"))
                .singleElement()
                .asString()
                .endsWith("shares-it-by-MPS-and-gives-at-most-1");
        awaitHolders(OTHER_CARD, "greedy");
        assertThat(kubelet.healthy(GPU)).hasSize(8);
        end("greedy");
        awaitHolders(OTHER_CARD);
        String cdiId = admit("capped", uuid(1) + "::3").getFirst();
        assertThat(node.cdi.resolve(
                        "gpu.deckhouse.io-claim_%s.json".formatted(cdiId.substring(cdiId.indexOf("plugin-")))))
                .content()
                .contains("CUDA_MPS_ACTIVE_THREAD_PERCENTAGE=12", "=3072M");
        assertThat(machine.status().path("mpsDaemons")).hasSize(1);

        awaitHolders(OTHER_CARD, "capped");
        end("capped");
        eventually(() -> assertThat(machine.status().path("mpsDaemons")).isEmpty());
        assertThat(machine.instances()).hasSize(2);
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
    void givesWayToAnotherPluginAndThenKeepsOffItsPods() throws Exception {
        try (var _ = kubelet.listenAt("nvidia-gpu.sock")) {
            startAsPlugin();
            cluster.awaitCondition(CARD, "Managed", "False", "nvidia-gpu.sock");
            assertThat(kubelet.allocatable()).isEmpty();
            cluster.setCapacity(GPU, "0");
            create("inherited");
            assignments.addFromPlugin("team", "inherited", GPU, List.of(uuid(0) + "::7"));
        }
        awaitHolders(CARD, "inherited");
        eventually(() -> assertThat(kubelet.healthy(GPU)).containsExactly(uuid(1)));
        assertThat(node.cdi).isDirectoryNotContaining("glob:**.json");
        end("inherited");
        awaitAllocatable(Map.of(GPU, 2));

        assignments.addFromPlugin("team", "stranger", GPU, List.of("nvidia0"));
        eventually(() -> assertThat(kubelet.healthy(GPU)).isEmpty());
        assignments.remove("stranger");
        awaitAllocatable(Map.of(GPU, 2));
    }

    @Test
    void aGroupThatSelectsOnTheProductKeepsItsNodeWhenSharingRenamesThat() throws IOException {
        String values = """
            migStrategy: single
            groups: [{name: a30, nodeSelector: {nvidia.com/gpu.product: NVIDIA-A30}, sharing: TimeSlicing, replicas: 2}]
            """;
        store("kerf-device-plugin", "values.yaml", values);
        startAsPlugin();
        eventually(() -> assertThat(cluster.nodeLabels()).containsEntry("nvidia.com/gpu.product", "NVIDIA-A30-SHARED"));

        store("kerf-device-plugin", "values.yaml", values.replace("replicas: 2", "replicas: 3"));
        eventually(() -> assertThat(cluster.nodeLabels()).containsEntry("nvidia.com/gpu.replicas", "3"));
        assertThat(cluster.requests)
                .filteredOn(request -> request.startsWith("PATCH /api/v1/nodes"))
                .hasSizeLessThan(12);
        awaitAllocatable(Map.of(GPU, 6));
    }

    private void startAsPlugin() throws IOException {
        node.devicePlugin = new PluginSettings(adapter.dialect(Instant.EPOCH), "kerf", "files");
        node.launch(adapter, "pod");
    }

    private void startAsDra() throws IOException {
        node.devicePlugin = new PluginSettings(adapter.dialect(Instant.EPOCH), "", "");
        node.start(adapter);
    }

    private void configure(String file) {
        store("files", "only", file);
    }

    private void store(String name, String key, String text) {
        var map = new ConfigMapBuilder()
                .withNewMetadata()
                .withNamespace("kerf")
                .withName(name)
                .endMetadata()
                .addToData(key, text)
                .build();
        cluster.client.resource(map).createOr(existing -> existing.update());
    }

    private String uuid(int card) {
        return machine.status().path("gpus").path(card).path("uuid").stringValue();
    }

    private void create(String pod) {
        cluster.client
                .resource(new PodBuilder()
                        .withNewMetadata()
                        .withNamespace("team")
                        .withName(pod)
                        .endMetadata()
                        .withNewSpec()
                        .addNewContainer()
                        .withNewResources()
                        .addToLimits(GPU, new Quantity("1"))
                        .endResources()
                        .endContainer()
                        .endSpec()
                        .build())
                .create();
    }

    private List<String> admit(String pod, String... ids) {
        create(pod);
        List<String> cdiIds = kubelet.allocate(GPU, List.of(ids));
        assignments.addFromPlugin("team", pod, GPU, List.of(ids));
        return cdiIds;
    }

    private void end(String pod) {
        assignments.remove(pod);
        cluster.client.pods().inNamespace("team").withName(pod).delete();
    }

    private void awaitAllocatable(Map<String, Integer> wanted) {
        eventually(() -> assertThat(kubelet.allocatable()).isEqualTo(wanted));
    }

    private void awaitHolders(PciAddress card, String... pods) {
        cluster.awaitStatus(
                card, status -> assertThat(status.holders()).map(Holder::claim).containsExactly(pods));
    }
}
