package io.kerf.adapter.amd;

import io.kerf.api.adapter.LabelScheme;
import io.kerf.api.device.PciAddress;
import io.kerf.api.device.Profile;
import io.kerf.api.plugin.PluginGpu;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Pattern;

/** The labels of AMD's node labeller, but for the firmware's, which only a call to the device tells. */
final class AmdLabels implements LabelScheme {
    private static final String STABLE = "amd.com/gpu.";
    private static final String BETA = "beta.amd.com/gpu.";
    private static final Pattern LABEL_TEXT = Pattern.compile("(\\p{Alnum}([\\w.-]{0,61}\\p{Alnum})?)?");

    private static final String COMPUTE_UNITS = "computeUnits";
    private static final String SIMDS_PER_COMPUTE_UNIT = "simdsPerComputeUnit";
    private static final String MEMORY_MODE = "memoryMode";
    private static final String SOURCE_VERSION = "driver-src-version";
    private static final String COMPUTE_SUPPORTED = "compute-partitioning-supported";
    private static final String MEMORY_SUPPORTED = "memory-partitioning-supported";
    private static final Set<String> AS_THEY_ARE = Set.of(SOURCE_VERSION, COMPUTE_SUPPORTED, MEMORY_SUPPORTED);

    /** Only what a change of the compute partition mode leaves as it is. */
    static Map<String, String> details(AmdGpu gpu, SysfsFolder folder, String sourceVersion) {
        return Map.of(
                COMPUTE_UNITS, Integer.toString(gpu.computeUnits()),
                SIMDS_PER_COMPUTE_UNIT, Integer.toString(gpu.first().simdsPerComputeUnit()),
                MEMORY_MODE, AmdgpuDriver.text(folder, AmdgpuDriver.MEMORY_MODE).orElse(""),
                SOURCE_VERSION, sourceVersion,
                COMPUTE_SUPPORTED, Boolean.toString(folder.has(AmdgpuDriver.AVAILABLE_MODES)),
                MEMORY_SUPPORTED, Boolean.toString(folder.has("available_memory_partition")));
    }

    @Override
    public Map<String, String> labels(List<PluginGpu> gpus, Map<PciAddress, Map<String, String>> details) {
        Map<String, Map<String, Integer>> counts = new HashMap<>();
        Map<String, String> labels = new TreeMap<>();
        Set<String> modes = new HashSet<>();
        for (PluginGpu gpu : gpus) {
            Map<String, String> own = details.getOrDefault(gpu.pci().address(), Map.of());
            count(gpu, own, counts);
            labels.putIfAbsent(STABLE + "driver-version", gpu.driverVersion());
            own.forEach((name, value) -> {
                if (AS_THEY_ARE.contains(name)) {
                    labels.putIfAbsent(STABLE + name, value);
                }
            });
            String memoryMode = own.getOrDefault(MEMORY_MODE, "").toLowerCase(Locale.ROOT);
            if (!memoryMode.isEmpty()) {
                var mode = profile(gpu).map(ComputePartitionMode::of).orElse(ComputePartitionMode.SPX);
                modes.add(mode.lowerCase() + "_" + memoryMode);
            }
        }
        if (modes.size() == 1) {
            labels.put(STABLE + "compute-memory-partition", modes.iterator().next());
        }
        counts.forEach((name, values) -> values.forEach((value, count) -> {
            labels.put(BETA + name + "." + value, count.toString());
            if (values.size() == 1) {
                labels.put(BETA + name, value);
                labels.put(STABLE + name, value);
            } else {
                labels.put(STABLE + name + "." + value, count.toString());
            }
        }));
        // One that Kubernetes refuses, as for a product name with a slash, would cost the node all of them.
        labels.entrySet().removeIf(label -> !isValid(label.getKey(), label.getValue()));
        return labels;
    }

    /** AMD's labeller counts sizes once for each partition, and the rest once for each GPU. */
    private static void count(PluginGpu gpu, Map<String, String> details, Map<String, Map<String, Integer>> counts) {
        add(counts, "device-id", gpu.pci().deviceID(), 1);
        add(
                counts,
                "product-name",
                gpu.capabilities().productName().replace(' ', '_').replaceAll("[()]", ""),
                1);
        if (gpu.capabilities().architecture().startsWith("gfx9")) {
            add(counts, "family", "AI", 1);
        }
        int devices = gpu.partitioned() ? gpu.partitions().size() : 1;
        Optional<Profile> profile = profile(gpu);
        long memoryMiB =
                profile.map(Profile::memoryMiB).orElse(gpu.capabilities().memoryMiB());
        add(counts, "vram", Math.round(memoryMiB / 1024.0) + "G", devices);
        if (details.containsKey(COMPUTE_UNITS)) {
            int units = profile.map(Profile::multiprocessors).orElse(Integer.valueOf(details.get(COMPUTE_UNITS)));
            int simds = units * Integer.parseInt(details.getOrDefault(SIMDS_PER_COMPUTE_UNIT, "0"));
            add(counts, "cu-count", Integer.toString(units), devices);
            add(counts, "simd-count", Integer.toString(simds), devices);
        }
    }

    private static Optional<Profile> profile(PluginGpu gpu) {
        return gpu.partitions().stream()
                .findFirst()
                .flatMap(first -> gpu.capabilities().profile(first.slot().profile()));
    }

    private static void add(Map<String, Map<String, Integer>> counts, String name, String value, int count) {
        counts.computeIfAbsent(name, _ -> new HashMap<>()).merge(value, count, Integer::sum);
    }

    private static boolean isValid(String key, String value) {
        return LABEL_TEXT.matcher(key.substring(key.indexOf('/') + 1)).matches()
                && LABEL_TEXT.matcher(value).matches();
    }
}
