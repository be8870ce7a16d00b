package io.kerf.adapter.amd;

import io.kerf.api.adapter.DeviceProcess;
import io.kerf.api.adapter.Measure;
import io.kerf.api.adapter.Readings;
import io.kerf.api.adapter.Telemetry;
import java.io.IOException;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Reads a GPU's sensors and processes. There is no activity: the busy percent is a gauge, which misses short work. */
final class AmdTelemetry {
    private static final double THOUSAND = 1e3;
    private static final double MILLION = 1e6;

    private final SysfsFolder kfd;

    AmdTelemetry(SysfsFolder sys) {
        this.kfd = sys.folder("class/kfd/kfd");
    }

    Telemetry read(AmdGpu gpu, SysfsFolder folder, int index) throws IOException {
        Map<String, Readings> partitions = new HashMap<>();
        if (gpu.partitioned()) {
            for (KfdNode node : gpu.nodes()) {
                partitions.put(gpu.partitionUuid(node), partition(node, gpu.partitionMemoryBytes()));
            }
        }
        return new Telemetry(
                "dri/renderD" + gpu.first().renderMinor(),
                new Readings(index, sensors(gpu, folder), null, gpu.partitioned() ? null : processes(gpu.first())),
                partitions);
    }

    /** No file has a partition's own use of memory, so it is that of its processes. */
    private Readings partition(KfdNode node, long memoryBytes) throws IOException {
        List<DeviceProcess> processes = processes(node);
        Map<Measure, Double> values = new EnumMap<>(Measure.class);
        if (processes != null) {
            long used = processes.stream()
                    .mapToLong(process -> Objects.requireNonNullElse(process.memoryUsedBytes(), 0L))
                    .sum();
            putMemory(values, used, memoryBytes);
        }
        return new Readings(node.index(), values, null, processes);
    }

    /** KFD names a process by the host's pid. It has a file for every device in its sight, used or not. */
    private @Nullable List<DeviceProcess> processes(KfdNode node) throws IOException {
        if (node.gpuId() == 0 || !kfd.has("proc")) {
            return null;
        }
        List<DeviceProcess> processes = new ArrayList<>();
        for (String pid : kfd.folder("proc").names()) {
            long bytes = kfd.tryNumber("proc/" + pid + "/vram_" + node.gpuId()).orElse(0L);
            if (bytes > 0 && pid.matches("\\d{1,10}")) {
                processes.add(new DeviceProcess(Long.parseLong(pid), bytes, null));
            }
        }
        return processes;
    }

    private static Map<Measure, Double> sensors(AmdGpu gpu, SysfsFolder folder) throws IOException {
        Map<Measure, Double> values = new EnumMap<>(Measure.class);
        if (gpu.vramBytes() == gpu.memoryBytes()) {
            folder.tryNumber("mem_info_vram_used").ifPresent(used -> putMemory(values, used, gpu.vramBytes()));
        }
        put(values, Measure.BUSY_PERCENT, percent(folder, "gpu_busy_percent"), 1);
        put(values, Measure.MEMORY_BUSY_PERCENT, percent(folder, "mem_busy_percent"), 1);
        put(values, Measure.PCIE_REPLAYS_TOTAL, folder.tryNumber("pcie_replay_count"), 1);
        for (String name : folder.folder("hwmon").names()) {
            SysfsFolder hwmon = folder.folder("hwmon/" + name);
            Optional<Long> core = labelled(hwmon, "temp", "junction").or(() -> labelled(hwmon, "temp", "edge"));
            Optional<Long> power = hwmon.tryNumber("power1_input").or(() -> hwmon.tryNumber("power1_average"));
            put(values, Measure.CORE_TEMPERATURE_CELSIUS, core, THOUSAND);
            put(values, Measure.MEMORY_TEMPERATURE_CELSIUS, labelled(hwmon, "temp", "mem"), THOUSAND);
            put(values, Measure.POWER_WATTS, power, MILLION);
            put(values, Measure.CORE_CLOCK_MHZ, labelled(hwmon, "freq", "sclk"), MILLION);
            put(values, Measure.MEMORY_CLOCK_MHZ, labelled(hwmon, "freq", "mclk"), MILLION);
        }
        return values;
    }

    /** Firmware fills a field that it does not measure with ones. */
    private static Optional<Long> percent(SysfsFolder folder, String file) {
        return folder.tryNumber(file).filter(percent -> percent >= 0 && percent <= 100);
    }

    private static Optional<Long> labelled(SysfsFolder hwmon, String kind, String label) {
        for (int channel = 1; channel <= 3; channel++) {
            if (hwmon.tryRead(kind + channel + "_label").orElse("").equals(label)) {
                return hwmon.tryNumber(kind + channel + "_input");
            }
        }
        return Optional.empty();
    }

    private static void putMemory(Map<Measure, Double> values, long used, long total) {
        values.put(Measure.MEMORY_USED_BYTES, (double) used);
        values.put(Measure.MEMORY_FREE_BYTES, (double) Math.max(0, total - used));
    }

    private static void put(Map<Measure, Double> values, Measure measure, Optional<Long> reading, double perUnit) {
        reading.ifPresent(number -> values.put(measure, number / perUnit));
    }
}
