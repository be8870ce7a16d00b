package io.kerf.adapter.nvidia.plugin;

import io.kerf.api.plugin.PluginGpu;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Pattern;

/** The labels that say what the GPUs are, however they are offered. Keys lack their domain. */
final class GpuLabels {
    /** A value rather than no label, since it must replace what another labeller has left. */
    private static final String MIXED = "mixed";

    private static final Pattern UNFIT = Pattern.compile("[^A-Za-z0-9_. -]");
    private static final Pattern SPACES = Pattern.compile(" +");

    private GpuLabels() {}

    static Map<String, String> of(List<PluginGpu> gpus, Collection<Map<String, String>> details) {
        Map<String, String> labels =
                trueOfAll(gpus.stream().map(GpuLabels::model).toList());
        labels.put("gpu.present", "true");
        labels.put("gpu.count", String.valueOf(gpus.size()));
        labels.put("gpu.mode", mode(gpus));
        labels.put(
                "mig.capable",
                String.valueOf(
                        gpus.stream().anyMatch(each -> each.capabilities().partitionSupport() != null)));
        driver(gpus.getFirst().driverVersion(), labels);
        agreed(details, LabelDetails.CUDA).ifPresent(version -> cuda(version, labels));
        agreed(details, LabelDetails.CLIQUE).ifPresent(clique -> labels.put("gpu.clique", clique));
        agreed(details, LabelDetails.VGPU).ifPresent(vgpu -> labels.put("vgpu.present", vgpu));
        return labels;
    }

    private static Map<String, String> model(PluginGpu gpu) {
        Map<String, String> labels = new HashMap<>();
        labels.put("gpu.product", product(gpu));
        labels.put("gpu.memory", String.valueOf(gpu.capabilities().memoryMiB()));
        compute(gpu, labels);
        return labels;
    }

    /** Takes each device's labels. A pod may get any of the devices, so it is promised only the least memory. */
    static Map<String, String> trueOfAll(List<Map<String, String>> devices) {
        Map<String, String> labels = new HashMap<>();
        for (Map<String, String> device : devices) {
            device.forEach((key, value) ->
                    labels.merge(key, value, key.endsWith(".memory") ? GpuLabels::least : GpuLabels::same));
        }
        return labels;
    }

    private static String least(String one, String other) {
        return Long.parseLong(one) <= Long.parseLong(other) ? one : other;
    }

    private static String same(String one, String other) {
        return one.equals(other) ? one : MIXED;
    }

    static String product(PluginGpu gpu) {
        return clean(gpu.capabilities().productName());
    }

    static String clean(String text) {
        return SPACES.matcher(UNFIT.matcher(text).replaceAll("").strip()).replaceAll("-");
    }

    private static String mode(List<PluginGpu> gpus) {
        if (gpus.stream().allMatch(gpu -> gpu.pci().classCode().startsWith("0302"))) {
            return "compute";
        }
        return gpus.stream().allMatch(gpu -> gpu.pci().classCode().startsWith("0300")) ? "graphics" : "unknown";
    }

    private static void compute(PluginGpu gpu, Map<String, String> labels) {
        String capability = gpu.capabilities().computeCapability();
        if (capability != null) {
            String[] parts = capability.split("\\.", -1);
            labels.put("gpu.compute.major", parts[0]);
            labels.put("gpu.compute.minor", parts[1]);
            labels.put("gpu.family", family(Integer.parseInt(parts[0]), Integer.parseInt(parts[1])));
        }
    }

    private static String family(int major, int minor) {
        return switch (major) {
            case 1 -> "tesla";
            case 2 -> "fermi";
            case 3 -> "kepler";
            case 5 -> "maxwell";
            case 6 -> "pascal";
            case 7 -> minor < 5 ? "volta" : "turing";
            case 8 -> minor < 9 ? "ampere" : "ada-lovelace";
            case 9 -> "hopper";
            case 10, 12 -> "blackwell";
            case 13 -> "rubin";
            default -> "undefined";
        };
    }

    private static void driver(String version, Map<String, String> labels) {
        // Some versions have no third part.
        String[] parts = (version + "..").split("\\.", -1);
        labels.put("cuda.driver-version.full", version);
        labels.put("cuda.driver-version.major", parts[0]);
        labels.put("cuda.driver-version.minor", parts[1]);
        labels.put("cuda.driver-version.revision", parts[2]);
        labels.put("cuda.driver.major", parts[0]);
        labels.put("cuda.driver.minor", parts[1]);
        labels.put("cuda.driver.rev", parts[2]);
    }

    private static void cuda(String version, Map<String, String> labels) {
        String[] parts = version.split("\\.", -1);
        labels.put("cuda.runtime-version.full", version);
        for (String stem : List.of("cuda.runtime-version", "cuda.runtime")) {
            labels.put(stem + ".major", parts[0]);
            labels.put(stem + ".minor", parts[1]);
        }
    }

    /** The value, if all GPUs that have one have the same. */
    private static Optional<String> agreed(Collection<Map<String, String>> details, String key) {
        List<String> values = details.stream()
                .map(gpu -> gpu.get(key))
                .filter(Objects::nonNull)
                .distinct()
                .toList();
        return values.size() == 1 ? Optional.of(values.getFirst()) : Optional.empty();
    }
}
