package io.kerf.node;

import static io.kerf.node.TestNode.GPU;
import static io.kerf.node.TestNode.OTHER_GPU;
import static io.kerf.node.TestNode.eventually;
import static io.kerf.node.TestNode.mig;
import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.Condition;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.OwnerReference;
import io.kerf.api.Names;
import io.kerf.api.adapter.AdapterException.Reason;
import io.kerf.api.device.DeviceName;
import io.kerf.api.device.MemoryCap;
import io.kerf.api.device.PciAddress;
import io.kerf.api.device.PciInfo;
import io.kerf.kube.v1alpha1.PhysicalGPU;
import io.kerf.kube.v1alpha1.PhysicalGPUStatus;
import io.kerf.node.kubelet.wire.Claim;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class InventoryTest extends WithFakeGpus {
    @Test
    void eachOfTheVendorsGpusBecomesAnObject() throws IOException {
        node.plug(PciAddress.parse("0000:18:00.1"), "1234", "040300");
        node.plug(PciAddress.parse("0000:03:00.0"), "1a03", "030000");
        Files.createDirectory(
                node.plug(PciAddress.parse("0000:18:00.4"), "1234", "030200").resolve("physfn"));
        node.start(adapter);

        cluster.awaitStatus(OTHER_GPU, _ -> {});
        cluster.awaitStatus(GPU, status -> {
            assertThat(status.pciInfo()).isEqualTo(new PciInfo(GPU, "0302", "1234", "2330", 1, "pci0000:17"));
            assertThat(status.capabilities()).isEqualTo(FakeAdapter.CAPABILITIES);
            assertThat(status.conditions())
                    .filteredOn(condition -> condition.getStatus().equals("True"))
                    .extracting(Condition::getType)
                    .containsExactly("Managed", "DriverReady", "HardwareHealthy", "ModeSwitchable");
        });
        assertThat(cluster.gpus()).hasSize(2);
        ObjectMeta metadata = cluster.gpu(GPU).getMetadata();
        assertThat(metadata.getLabels())
                .isEqualTo(
                        Map.of(Names.NODE_LABEL, "node-1", Names.VENDOR_LABEL, "acme", Names.DEVICE_LABEL, "big-80gb"));
        assertThat(metadata.getOwnerReferences())
                .extracting(OwnerReference::getUid)
                .containsExactly(cluster.node().getMetadata().getUid());
        eventually(() -> assertThat(cluster.nodeLabels())
                .isEqualTo(Map.of(
                        "zone",
                        "a",
                        Names.VENDOR_LABEL,
                        "acme",
                        "vendor.gpu.deckhouse.io/acme",
                        "true",
                        "device.gpu.deckhouse.io/acme-big-80gb",
                        "true")));
    }

    @Test
    void anIdleNodeSendsTheApiServerNothing() throws IOException {
        adapter.cutByHand(mig("1g10gb-at0"));
        adapter.failures.put("inspect " + OTHER_GPU, Reason.CARD_LOST);
        node.start(adapter);
        cluster.awaitStatus(GPU, _ -> {});
        cluster.awaitStatus(OTHER_GPU, _ -> {});
        eventually(() -> assertThat(cluster.requests).anyMatch(request -> request.matches(".*Pending.*watch=true")));
        awaitRefreshes();

        cluster.requests.clear();
        awaitRefreshes();
        assertThat(cluster.requests).isEmpty();
    }

    private void awaitRefreshes() {
        adapter.calls.clear();
        eventually(() -> assertThat(adapter.calls).hasSizeGreaterThan(12));
    }

    @Test
    void holdersFollowEachPrepareAndReleaseWithoutWaitingForThePeriod() throws IOException {
        node.period = Duration.ofHours(1);
        node.start(adapter);
        cluster.awaitStatus(GPU, _ -> {});
        Claim claim = cluster.allocate("train", mig("1g10gb-at0"));
        kubelet.prepare(claim);
        cluster.awaitStatus(GPU, status -> {
            assertThat(status.holders())
                    .containsExactly(new PhysicalGPUStatus.Holder(
                            DeviceName.of(mig("1g10gb-at0")),
                            "team",
                            "train",
                            claim.getUid(),
                            "PART-" + mig("1g10gb-at0"),
                            MemoryCap.HARDWARE,
                            List.of()));
            assertThat(status.currentState().partitioned()).isTrue();
            assertThat(status.currentState().fixedPartitions()).isEmpty();
        });
        kubelet.unprepare(claim);
        cluster.awaitStatus(GPU, status -> assertThat(status.holders()).isEmpty());
    }

    @Test
    void anAdministratorsLabelSurvivesTheRepairOfKerfsOwn() throws IOException {
        node.start(adapter);
        cluster.awaitStatus(GPU, _ -> {});
        PhysicalGPU gpu = cluster.gpu(GPU);
        gpu.getMetadata().setLabels(Map.of("rack", "7"));
        cluster.client.resource(gpu).update();

        eventually(() -> assertThat(cluster.gpu(GPU).getMetadata().getLabels())
                .containsOnlyKeys("rack", Names.NODE_LABEL, Names.VENDOR_LABEL, Names.DEVICE_LABEL));
    }

    @Test
    void anObjectReturnsWithWhatTheAdministratorHadPutOnIt() throws IOException {
        node.start(adapter);
        cluster.awaitStatus(GPU, _ -> {});
        administer(Map.of(Names.CORDON_LABEL, "true", "rack", "7"), Map.of("ticket", "fan"));
        Path stored = node.records.resolveSibling("physicalgpus/node-1-0000-18-00-0.json");
        eventually(() -> assertThat(stored).exists());

        cluster.client.resource(cluster.gpu(GPU)).delete();
        awaitCordonedInRack();

        node.unplug(GPU);
        eventually(() -> assertThat(cluster.gpu(GPU)).isNull());
        node.stop();
        node.plug(GPU);
        node.start(adapter);
        awaitCordonedInRack();

        administer(Map.of(), Map.of());
        eventually(() -> assertThat(stored).doesNotExist());
    }

    @Test
    void aGpuWhoseLabelsAreLostReturnsCordoned() throws IOException {
        Path folder = Files.createDirectories(node.records.resolveSibling("physicalgpus"));
        Files.writeString(folder.resolve("node-1-0000-18-00-0.json"), "{\"labels\": {\"ra");
        node.start(adapter);

        cluster.awaitStatus(GPU, _ -> {});
        assertThat(cluster.gpu(GPU).getMetadata().getLabels()).containsEntry(Names.CORDON_LABEL, "true");
    }

    private void administer(Map<String, String> labels, Map<String, String> annotations) {
        PhysicalGPU gpu = cluster.gpu(GPU);
        gpu.getMetadata()
                .getLabels()
                .keySet()
                .retainAll(Set.of(Names.NODE_LABEL, Names.VENDOR_LABEL, Names.DEVICE_LABEL));
        gpu.getMetadata().getLabels().putAll(labels);
        gpu.getMetadata().setAnnotations(annotations);
        cluster.client.resource(gpu).update();
    }

    private void awaitCordonedInRack() {
        cluster.awaitStatus(GPU, _ -> {});
        ObjectMeta metadata = cluster.gpu(GPU).getMetadata();
        assertThat(metadata.getLabels())
                .containsEntry(Names.CORDON_LABEL, "true")
                .containsEntry("rack", "7");
        assertThat(metadata.getAnnotations()).containsEntry("ticket", "fan");
    }

    @Test
    void whatWasKnownOutlivesTheDriverARestartAndTheObject() throws IOException {
        adapter.cutByHand(mig("1g10gb-at0"));
        node.start(adapter);
        cluster.awaitStatus(GPU, _ -> {});
        PhysicalGPUStatus known = cluster.gpu(GPU).getStatus();
        node.stop();
        adapter.failures.put("", Reason.DRIVER_UNAVAILABLE);
        node.start(adapter);
        cluster.awaitCondition(GPU, "DriverReady", "False", "DRIVER_UNAVAILABLE");
        cluster.client.resource(cluster.gpu(GPU)).delete();

        cluster.awaitStatus(GPU, status -> {
            assertThat(status.capabilities()).isEqualTo(known.capabilities());
            assertThat(status.currentState()).isEqualTo(known.currentState());
        });
        adapter.failures.clear();
        cluster.awaitCondition(GPU, "DriverReady", "True", "");
    }

    @Test
    void profilesSeenOnceAreKeptWhileTheDriverHidesThem() throws IOException {
        node.start(adapter);
        cluster.awaitStatus(GPU, _ -> {});
        adapter.hidesProfilesUnlessPartitioned = true;
        awaitRefreshes();
        assertThat(cluster.gpu(GPU).getStatus().capabilities()).isEqualTo(FakeAdapter.CAPABILITIES);
    }

    @Test
    void aHungGpuIsUnhealthyAndDelaysNoOther() throws IOException {

        adapter.hangs.put("inspect " + GPU, new CompletableFuture<>());
        node.start(adapter);
        cluster.awaitCondition(OTHER_GPU, "HardwareHealthy", "True", "");
        eventually(() -> assertThat(adapter.calls).contains("inspect " + GPU));
        node.skipCallTimeout();
        cluster.awaitCondition(GPU, "HardwareHealthy", "False", "does not answer");
        assertThat(adapter.calls).containsOnlyOnce("inspect " + GPU);
    }

    @Test
    void gpusThatLeaveTheBusLoseTheirObjectsAndTheNodeItsLabel() throws IOException {
        node.start(adapter);
        eventually(() -> assertThat(cluster.gpus()).hasSize(2));
        node.unplug(GPU);
        eventually(() -> assertThat(cluster.gpu(GPU)).isNull());
        assertThat(cluster.gpu(OTHER_GPU)).isNotNull();

        node.stop();
        node.unplug(OTHER_GPU);
        node.launch(adapter, "next");
        eventually(() -> assertThat(cluster.gpus()).isEmpty());
        eventually(() -> assertThat(cluster.nodeLabels()).containsOnlyKeys("zone"));
    }

    @Test
    void aNodeWithoutGpusIsReadyAndDoesNothing() throws IOException {
        node.unplug(GPU);
        node.unplug(OTHER_GPU);
        cluster.requests.clear();
        NodeAgent agent = node.launch(adapter, "pod");

        eventually(() -> assertThat(agent.plugin().whyNotReady()).isEmpty());
        eventually(() -> assertThat(cluster.requests)
                .filteredOn(request -> request.contains("watch=true"))
                .hasSize(3));
        assertThat(agent.plugin().whyNotLive()).isEmpty();
        assertThat(cluster.requests).allMatch(request -> request.startsWith("GET") && request.contains("Selector="));
        assertThat(adapter.calls).isEmpty();
        assertThat(node.sockets("pod").registration()).doesNotExist();
    }

    @Test
    void aNodeThatLostItsGpusStillReleasesTheirClaims() throws IOException {
        node.start(adapter);
        Claim claim = cluster.allocate("train", mig("1g10gb-at0"));
        kubelet.prepare(claim);
        node.stop();
        node.unplug(GPU);
        node.unplug(OTHER_GPU);
        adapter.calls.clear();

        node.start(adapter);
        kubelet.unprepare(claim);
        assertThat(node.records).isEmptyDirectory();
        assertThat(adapter.calls).isEmpty();
    }
}
