package io.kerf.adapter.amd;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import io.kerf.api.adapter.AdapterException;
import io.kerf.api.adapter.Card;
import io.kerf.api.device.PciAddress;
import io.kerf.api.device.PciInfo;
import io.kerf.api.device.Profile;
import io.kerf.api.layout.GpuLayout;
import io.kerf.api.layout.Layout;
import io.kerf.api.layout.PciModel;
import io.kerf.api.plugin.PluginGpu;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class AmdSchemesIT extends AmdMachine {
    @BeforeEach
    void twoGpus() throws Exception {
        boot("mi300x:2");
    }

    @Test
    void eachModeIsAPresetThatLeavesAModelWithoutModesAlone() throws Exception {
        var mi300x = new PciModel("1002", "74a1", "");
        var mi210 = new PciModel("1002", "740f", "");
        var models = Map.of(mi300x, adapter.inspect(FIRST).capabilities().profiles(), mi210, List.<Profile>of());

        List<Layout> presets = new AmdLayouts().presets("node", models).layouts();

        assertThat(presets)
                .extracting(
                        Layout::name,
                        preset -> preset.ruleFor(0, mi300x).orElseThrow().shape())
                .containsExactly(
                        tuple("spx", GpuLayout.WHOLE),
                        tuple("dpx", GpuLayout.of(Map.of("4g.96gb", 2))),
                        tuple("qpx", GpuLayout.of(Map.of("2g.48gb", 4))),
                        tuple("cpx", GpuLayout.of(Map.of("1g.24gb", 8))));
        assertThat(presets.getLast().ruleFor(1, mi210)).isEmpty();
    }

    @Test
    void equalGpusGiveALabelWithAValueAndACount() throws Exception {
        Map<String, String> expected = new HashMap<>(Map.of(
                "amd.com/gpu.driver-version", "6.12.12",
                "amd.com/gpu.driver-src-version", "0123456789ABCDEF0123456",
                "amd.com/gpu.compute-memory-partition", "spx_nps1",
                "amd.com/gpu.compute-partitioning-supported", "true",
                "amd.com/gpu.memory-partitioning-supported", "true"));
        Map.of(
                        "device-id", "74a1",
                        "product-name", "AMD_Instinct_MI300X_OAM",
                        "family", "AI",
                        "vram", "192G",
                        "cu-count", "304",
                        "simd-count", "1216")
                .forEach((name, value) -> {
                    expected.put("amd.com/gpu." + name, value);
                    expected.put("beta.amd.com/gpu." + name, value);
                    expected.put("beta.amd.com/gpu." + name + "." + value, "2");
                });

        assertThat(labels()).isEqualTo(expected);
    }

    @Test
    void unequalGpusGiveOnlyCountsAndEachPartitionCounts() throws Exception {
        gpusim("amd 1 mode CPX");

        assertThat(labels())
                .containsEntry("amd.com/gpu.vram.192G", "1")
                .containsEntry("amd.com/gpu.vram.24G", "8")
                .containsEntry("beta.amd.com/gpu.cu-count.38", "8")
                .containsEntry("beta.amd.com/gpu.device-id.74a1", "2")
                .doesNotContainKeys(
                        "amd.com/gpu.vram", "beta.amd.com/gpu.vram", "amd.com/gpu.compute-memory-partition");

        gpusim("amd 0 mode CPX");
        assertThat(labels())
                .containsEntry("amd.com/gpu.compute-memory-partition", "cpx_nps1")
                .containsEntry("amd.com/gpu.simd-count", "152");
    }

    @Test
    void aNameThatNoLabelCanHoldIsLeftOut() throws Exception {
        Files.writeString(file(FIRST, "product_name"), "AMD Instinct MI250X / MI250\n");
        Files.writeString(file(SECOND, "product_name"), "AMD INSTINCT MI250 (MCM) OAM\n");

        assertThat(labels().keySet())
                .filteredOn(key -> key.startsWith("amd.com/gpu.product-name"))
                .containsExactly("amd.com/gpu.product-name.AMD_INSTINCT_MI250_MCM_OAM");
    }

    private Map<String, String> labels() throws AdapterException {
        List<PluginGpu> gpus = new ArrayList<>();
        Map<PciAddress, Map<String, String>> details = new HashMap<>();
        for (PciAddress address : List.of(FIRST, SECOND)) {
            Card gpu = adapter.inspect(address);
            var pci = new PciInfo(address, "1200", "1002", "74a1", 0, "");
            gpus.add(new PluginGpu(
                    pci, gpu.uuid(), gpu.driverVersion(), gpu.capabilities(), gpu.partitioned(), gpu.partitions()));
            details.put(address, adapter.labelDetails(address));
        }
        return adapter.labels().orElseThrow().labels(gpus, details);
    }
}
