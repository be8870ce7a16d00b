package io.kerf.adapter.nvidia.plugin;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.stream.Collectors.toMap;

import io.kerf.api.DnsNames;
import io.kerf.api.adapter.DevicePluginScheme;
import io.kerf.api.device.PciAddress;
import io.kerf.api.plugin.MigStrategy;
import io.kerf.api.plugin.PluginGpu;
import io.kerf.api.plugin.PluginOffers;
import io.kerf.api.plugin.PluginPolicy;
import io.kerf.api.yaml.InvalidFileException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Speaks as NVIDIA's device plugin and GPU Feature Discovery do. */
public final class NvidiaPluginScheme implements DevicePluginScheme {
    private final String machine;
    private final Instant started;

    /** Takes the host's sysfs as this process sees it, and the time for the labels' timestamp. */
    public NvidiaPluginScheme(Path sys, Instant started) {
        this.machine = machine(sys.resolve("class/dmi/id/product_name"));
        this.started = started;
    }

    private static String machine(Path file) {
        try {
            String name = GpuLabels.clean(Files.readString(file, ISO_8859_1));
            return name.isEmpty() ? "unknown" : name;
        } catch (IOException noFirmwareTables) {
            return "unknown";
        }
    }

    @Override
    public String configLabel() {
        return ResourceNames.DOMAIN + "device-plugin.config";
    }

    /** The last is GKE's. */
    @Override
    public List<String> rivalSockets() {
        return List.of("nvidia-gpu", "nvidia-mig-", "nvidiaGPU");
    }

    @Override
    public PluginPolicy readConfig(String text, MigStrategy otherwise, Consumer<String> notes)
            throws InvalidFileException {
        return ConfigFile.read(text, otherwise, notes);
    }

    @Override
    public PluginOffers offers(List<PluginGpu> gpus, PluginPolicy policy) {
        return ResourceNames.offers(gpus, policy);
    }

    @Override
    public Map<String, String> labels(
            List<PluginGpu> gpus, Map<PciAddress, Map<String, String>> details, @Nullable PluginPolicy policy) {
        Map<String, String> labels = GpuLabels.of(gpus, details.values());
        labels.put("gpu.machine", machine);
        labels.put("gfd.timestamp", String.valueOf(started.getEpochSecond()));
        if (policy != null) {
            labels.putAll(ResourceLabels.of(gpus, details, policy));
        }
        return labels.entrySet().stream()
                .collect(toMap(label -> ResourceNames.DOMAIN + label.getKey(), label -> fitted(label.getValue())));
    }

    /** One value that the API server refuses would cost all of the labels. */
    private static String fitted(String value) {
        return DnsNames.labelValue(value.replaceAll("^[._-]+|[._-]+$", ""));
    }
}
