package io.kerf.node;

import static io.kerf.node.TestNode.OTHER_GPU;
import static io.kerf.node.TestNode.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fabric8.kubernetes.api.model.Event;
import io.kerf.api.adapter.Adapter;
import io.kerf.api.adapter.AdapterException;
import io.kerf.api.adapter.DevicePluginScheme;
import io.kerf.api.adapter.Vendor;
import io.kerf.kube.v1alpha1.PhysicalGPUStatus.Holder;
import io.kerf.node.deviceplugin.DevicePluginSettings;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;

class DevicePluginSharingIT extends WithDevicePlugin {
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
    void hundredsOfTimeSlicesCostOneRecordAndOneSpecForEachGpu() throws IOException {
        configure(SLICED.replace("3", "1000"));
        startAsPlugin();
        awaitAllocatable(Map.of(GPU, 2000));
        List<String> ids = kubelet.prefer(GPU, kubelet.healthy(GPU), 900);

        assertThat(admit("many", ids.toArray(String[]::new))).hasSize(2);
        awaitHolders(TestNode.GPU, "many");
        awaitHolders(OTHER_GPU, "many");
        admit("next", uuid(0) + "::999");
        cluster.awaitStatus(
                TestNode.GPU,
                status -> assertThat(status.holders()).map(Holder::claim).containsExactlyInAnyOrder("many", "next"));
        end("many");
        awaitHolders(TestNode.GPU, "next");
        awaitHolders(OTHER_GPU);
    }

    @Test
    void partitionsGoByTheirProfileAndMpsReplicasComeOneAtATime() throws IOException {
        serveMps();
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
        awaitHolders(OTHER_GPU, "greedy", "greedy");
        assertThat(kubelet.healthy(GPU)).hasSize(8);
        assertThat(kubelet.requiresPreStart(GPU)).isTrue();
        end("greedy");
        awaitHolders(OTHER_GPU);
        String cdiId = admit("capped", uuid(1) + "::3").getFirst();
        assertThat(spec(cdiId)).content().contains("CUDA_MPS_ACTIVE_THREAD_PERCENTAGE=12", "=3072M");
        assertThat(machine.status().path("mpsDaemons")).hasSize(1);

        awaitHolders(OTHER_GPU, "capped");
        end("capped");
        eventually(() -> assertThat(machine.status().path("mpsDaemons")).isEmpty());
        assertThat(machine.instances()).hasSize(2);
        assertThat(kubelet.requiresPreStart(small)).isFalse();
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

    @Test
    void aTimeSliceWhoseCheckpointIsLostKeepsNoOtherOffItsGpu() throws IOException {
        configure(SLICED);
        startAsPlugin();
        awaitAllocatable(Map.of(GPU, 6));
        String cdiId = admit("first", uuid(0) + "::0").getFirst();
        String uid = cdiId.substring(cdiId.indexOf("plugin-"));
        node.stop();
        Files.writeString(node.records.resolve(uid + ".json"), "");
        Files.delete(node.cdi.resolve("gpu.deckhouse.io-record_" + uid + ".copy"));
        startAsPlugin();
        awaitAllocatable(Map.of(GPU, 6));

        assertThat(admit("second", uuid(0) + "::1")).hasSize(1);
    }

    @Test
    void anAdapterThatNamesNoOtherPluginHasItsPodsFollowedAndOneThatFailsItsDevicesUnhealthy() throws IOException {
        var failing = new AtomicBoolean();
        Vendor nvidia = adapter.vendor();
        DevicePluginScheme scheme =
                intercept(DevicePluginScheme.class, adapter.devicePlugin().orElseThrow(), method -> {
                    if (failing.get() && !method.equals("rivalSockets")) {
                        throw new AdapterException(AdapterException.Reason.FAILED, "no answer");
                    }
                    return Optional.empty();
                });
        Adapter other = intercept(
                Adapter.class,
                adapter,
                method -> Optional.ofNullable(
                        switch (method) {
                            case "vendor" -> new Vendor(nvidia.name(), nvidia.pciId(), List.of(), List.of(), Map.of());
                            case "devicePlugin" -> Optional.of(scheme);
                            default -> null;
                        }));
        node.devicePlugin = new DevicePluginSettings(other, "kerf", "files");
        node.launch(other, "pod");
        awaitAllocatable(Map.of(GPU, 2));
        create("job");
        assignments.addFromPlugin("team", "job", GPU, List.of(uuid(0)));
        kubelet.allocate(GPU, List.of(uuid(0)));
        awaitHolders(TestNode.GPU, "job");

        failing.set(true);
        awaitAllocatable(Map.of(GPU, 0));
        failing.set(false);
        awaitAllocatable(Map.of(GPU, 2));
    }
}
