package io.kerf.node;

import static io.kerf.node.TestNode.GPU;
import static io.kerf.node.TestNode.OTHER_GPU;
import static io.kerf.node.TestNode.WHOLE;
import static io.kerf.node.TestNode.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.kerf.api.Names;
import io.kerf.api.adapter.Vendor;
import io.kerf.api.device.PciAddress;
import java.io.IOException;
import java.nio.file.Files;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

class SeveralVendorsTest extends WithFakeGpus {
    private static final PciAddress ZED_GPU = PciAddress.parse("0000:3b:00.0");
    private static final String ZED_WHOLE = "gpu-0000-3b-00-0";

    private final FakeAdapter zed = new FakeAdapter(new Vendor("zed", "abcd", List.of(), List.of(), Map.of()));

    @BeforeEach
    void plugZed() throws IOException {
        node.plug(ZED_GPU, "abcd", "120000");
    }

    @Test
    void eachGpuGoesToItsOwnAdapterAndTheLabelsFollowTheBus() throws IOException {
        node.start(adapter, zed);
        cluster.awaitCondition(GPU, "DriverReady", "True", "");
        cluster.awaitCondition(ZED_GPU, "DriverReady", "True", "");

        assertThat(cluster.gpu(ZED_GPU).getMetadata().getLabels()).containsEntry(Names.VENDOR_LABEL, "zed");
        assertThat(adapter.calls).noneMatch(call -> call.contains(ZED_GPU.toString()));
        assertThat(zed.calls).allMatch(call -> call.contains(ZED_GPU.toString()));
        awaitLabels(Map.of(
                "zone", "a",
                "gpu.deckhouse.io/vendor", "acme",
                "vendor.gpu.deckhouse.io/acme", "true",
                "vendor.gpu.deckhouse.io/zed", "true"));

        node.unplug(GPU);
        node.unplug(OTHER_GPU);
        awaitLabels(Map.of("zone", "a", "gpu.deckhouse.io/vendor", "zed", "vendor.gpu.deckhouse.io/zed", "true"));
    }

    @Test
    void eachVendorKeepsItsOwnLabels() throws IOException {
        adapter.labels = (gpus, _) -> Map.of("acme.com/count", String.valueOf(gpus.size()));
        zed.labels = (gpus, _) -> Map.of("zed.io/count", String.valueOf(gpus.size()));
        node.start(adapter, zed);
        eventually(() -> assertThat(cluster.nodeLabels())
                .containsEntry("acme.com/count", "2")
                .containsEntry("zed.io/count", "1"));

        node.unplug(ZED_GPU);
        eventually(() -> assertThat(cluster.nodeLabels())
                .containsEntry("acme.com/count", "2")
                .doesNotContainKey("zed.io/count"));
    }

    @Test
    void aRivalTakesOnlyItsOwnVendorsGpus() throws IOException {
        cluster.setCapacity("acme.com/gpu", "2");
        node.start(adapter, zed);

        assertThat(kubelet.tryPrepare(cluster.allocate("first", WHOLE))).contains("the device plugin for acme.com/gpu");
        kubelet.prepare(cluster.allocate("second", ZED_WHOLE));
        assertThat(adapter.calls).isEmpty();
    }

    @Test
    void aHungAdapterHoldsUpNoOther() throws IOException {
        adapter.hangs.put("", new CompletableFuture<>());
        node.start(adapter, zed);
        eventually(() -> assertThat(adapter.calls).hasSize(2));

        kubelet.prepare(cluster.allocate("train", ZED_WHOLE));
        cluster.awaitStatus(ZED_GPU, status -> assertThat(status.holders()).hasSize(1));
    }

    @Test
    void inAClaimOfTwoVendorsEachDeviceBringsItsOwnDriver() throws IOException {
        node.start(adapter, zed);
        var claim = cluster.allocate("both", WHOLE, ZED_WHOLE);
        kubelet.prepare(claim);

        JsonNode spec = JsonMapper.shared().readTree(Files.readString(node.spec(claim)));
        assertThat(spec.at("/containerEdits/env")).isEmpty();
        assertThat(spec.at("/devices/0/containerEdits/env")).hasToString("[\"DRIVER=acme\"]");
        assertThat(spec.at("/devices/1/containerEdits/env")).hasToString("[\"DRIVER=zed\"]");
    }

    @Test
    void theGpusOfAVendorThatLostItsAdapterAreForgotten() throws IOException {
        node.start(adapter, zed);
        cluster.awaitCondition(ZED_GPU, "DriverReady", "True", "");
        node.stop();

        node.start(adapter);
        eventually(() -> assertThat(cluster.gpu(ZED_GPU)).isNull());
        awaitLabels(Map.of("zone", "a", "gpu.deckhouse.io/vendor", "acme", "vendor.gpu.deckhouse.io/acme", "true"));
    }

    @Test
    void twoAdaptersForOneVendorIdAreRefused() {
        FakeAdapter twin = new FakeAdapter(new Vendor("twin", "abcd", List.of(), List.of(), Map.of()));
        assertThatThrownBy(() -> node.start(zed, twin))
                .hasMessage("the adapters zed and twin both claim the PCI vendor id abcd");
    }

    private void awaitLabels(Map<String, String> labels) {
        eventually(() -> {
            Map<String, String> seen = new HashMap<>(cluster.nodeLabels());
            seen.keySet().removeIf(key -> key.startsWith(Names.DEVICE_LABEL_PREFIX));
            assertThat(seen).isEqualTo(labels);
        });
    }
}
