package io.kerf.nvml;

import static io.kerf.nvml.NvmlConstants.NVML_GPM_METRICS_GET_VERSION;
import static io.kerf.nvml.NvmlConstants.NVML_GPM_METRIC_ANY_TENSOR_UTIL;
import static io.kerf.nvml.NvmlConstants.NVML_GPM_METRIC_DRAM_BW_UTIL;
import static io.kerf.nvml.NvmlConstants.NVML_GPM_METRIC_GRAPHICS_UTIL;
import static io.kerf.nvml.NvmlConstants.NVML_GPM_METRIC_NVDEC_0_UTIL;
import static io.kerf.nvml.NvmlConstants.NVML_GPM_METRIC_NVDEC_7_UTIL;
import static io.kerf.nvml.NvmlConstants.NVML_GPM_METRIC_NVJPG_0_UTIL;
import static io.kerf.nvml.NvmlConstants.NVML_GPM_METRIC_NVJPG_7_UTIL;
import static io.kerf.nvml.NvmlConstants.NVML_GPM_METRIC_NVOFA_0_UTIL;
import static io.kerf.nvml.NvmlConstants.NVML_GPM_METRIC_PCIE_RX_PER_SEC;
import static io.kerf.nvml.NvmlConstants.NVML_GPM_METRIC_PCIE_TX_PER_SEC;
import static io.kerf.nvml.NvmlConstants.NVML_GPM_METRIC_SM_OCCUPANCY;
import static io.kerf.nvml.NvmlConstants.NVML_GPM_METRIC_SM_UTIL;
import static io.kerf.nvml.NvmlConstants.NVML_GPM_SUPPORT_VERSION;

import com.sun.jna.Pointer;
import io.kerf.nvml.NvmlSensors.Sensor;
import io.kerf.nvml.NvmlSensors.Work;
import io.kerf.nvml.NvmlStructs.nvmlGpmMetricsGet_t;
import io.kerf.nvml.NvmlStructs.nvmlGpmSupport_t;
import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.Collection;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * One GPU's performance counters (GPM). A metric is computed from two samples, so the latest sample of the GPU and of
 * each instance is kept for the next reading, and no work between two readings goes unseen.
 */
final class Counters {
    private static final System.Logger LOG = System.getLogger(Counters.class.getName());
    private static final String WHOLE_GPU = "";

    /** The driver refreshes its counters every 100 ms. A reading that comes sooner repeats the one before. */
    private static final Duration SHORTEST_WINDOW = Duration.ofMillis(200);

    private record Metric(Sensor sensor, int id, double max) {}

    private static final List<Metric> OF_INSTANCE = List.of(
            new Metric(Sensor.GRAPHICS_PERCENT, NVML_GPM_METRIC_GRAPHICS_UTIL, 100),
            new Metric(Sensor.SM_PERCENT, NVML_GPM_METRIC_SM_UTIL, 100),
            new Metric(Sensor.SM_OCCUPANCY_PERCENT, NVML_GPM_METRIC_SM_OCCUPANCY, 100),
            new Metric(Sensor.TENSOR_PERCENT, NVML_GPM_METRIC_ANY_TENSOR_UTIL, 100),
            new Metric(Sensor.DRAM_PERCENT, NVML_GPM_METRIC_DRAM_BW_UTIL, 100));
    private static final List<Metric> OF_LINK = List.of(
            new Metric(Sensor.PCIE_TX_MIB_PER_SECOND, NVML_GPM_METRIC_PCIE_TX_PER_SEC, Double.MAX_VALUE),
            new Metric(Sensor.PCIE_RX_MIB_PER_SECOND, NVML_GPM_METRIC_PCIE_RX_PER_SEC, Double.MAX_VALUE));
    private static final List<Metric> OF_GPU =
            Stream.concat(OF_INSTANCE.stream(), OF_LINK.stream()).toList();

    /** Older drivers have no counter for an encoder, whose work shows in the memory's. */
    private static final List<Integer> VIDEO_ENGINES = Stream.of(
                    IntStream.rangeClosed(NVML_GPM_METRIC_NVDEC_0_UTIL, NVML_GPM_METRIC_NVDEC_7_UTIL),
                    IntStream.rangeClosed(NVML_GPM_METRIC_NVJPG_0_UTIL, NVML_GPM_METRIC_NVJPG_7_UTIL),
                    IntStream.of(NVML_GPM_METRIC_NVOFA_0_UTIL))
            .flatMap(IntStream::boxed)
            .toList();

    /** Of the bandwidth: a few MB a second, above which something copies. */
    private static final double QUIET_MEMORY_PERCENT = 0.001;

    /** Only an instance has its work told. */
    record Means(Map<Sensor, Double> values, Optional<Work> work) {
        static final Means NONE = new Means(Map.of(), Optional.empty());
    }

    private record Sample(Pointer buffer, long nanoTime, Means means) {}

    /** By the MIG device's UUID. */
    private final Map<String, Sample> latest = new ConcurrentHashMap<>();

    /** Kept, since it is large. */
    private final nvmlGpmMetricsGet_t request = new nvmlGpmMetricsGet_t();

    private volatile boolean supported;

    Map<Sensor, Double> ofGpu(NvmlFunctions c, Pointer gpu) throws NvmlException {
        return supported(c, gpu)
                ? advance(c, WHOLE_GPU, OF_GPU, buffer -> c.nvmlGpmSampleGet(gpu, buffer))
                        .values()
                : Map.of();
    }

    Means ofInstance(NvmlFunctions c, Pointer gpu, int id, String uuid) throws NvmlException {
        return supported(c, gpu)
                ? advance(c, uuid, OF_INSTANCE, buffer -> c.nvmlGpmMigSampleGet(gpu, id, buffer))
                : Means.NONE;
    }

    private boolean supported(NvmlFunctions c, Pointer gpu) throws NvmlException {
        if (!supported) {
            nvmlGpmSupport_t support = new nvmlGpmSupport_t();
            support.version = NVML_GPM_SUPPORT_VERSION;
            c.nvmlGpmQueryDeviceSupport(gpu, support);
            supported = support.isSupportedDevice != 0;
        }
        return supported;
    }

    private Means advance(NvmlFunctions c, String key, List<Metric> metrics, Outputs.Into<Pointer> take)
            throws NvmlException {
        Sample before = latest.get(key);
        if (before != null && System.nanoTime() - before.nanoTime() < SHORTEST_WINDOW.toNanos()) {
            return before.means();
        }
        Pointer buffer = Outputs.handle(c::nvmlGpmSampleAlloc);
        try {
            take.call(buffer);
            long now = System.nanoTime();
            Means means = Means.NONE;
            if (before != null) {
                Map<Sensor, Double> values = between(c, before.buffer(), buffer, metrics);
                means = new Means(values, key.equals(WHOLE_GPU) ? Optional.empty() : work(c, before, buffer, values));
            }
            latest.put(key, new Sample(buffer, now, means));
            return means;
        } catch (NvmlException e) {
            latest.remove(key);
            free(c, buffer);
            throw e;
        } finally {
            if (before != null) {
                free(c, before.buffer());
            }
        }
    }

    private Optional<Work> work(NvmlFunctions c, Sample before, Pointer now, Map<Sensor, Double> values) {
        Double engine = values.get(Sensor.GRAPHICS_PERCENT);
        Double memory = values.get(Sensor.DRAM_PERCENT);
        if (engine == null || memory == null) {
            return Optional.empty();
        }
        try {
            boolean any = engine > 0 || memory > QUIET_MEMORY_PERCENT || decodes(c, before.buffer(), now);
            return Optional.of(new Work(Duration.ofNanos(System.nanoTime() - before.nanoTime()), engine, any));
        } catch (NvmlException unknown) {
            return Optional.empty();
        }
    }

    /** A call of its own, so that a driver which refuses it for a missing engine still gives the other metrics. */
    private boolean decodes(NvmlFunctions c, Pointer first, Pointer second) throws NvmlException {
        return ask(c, first, second, VIDEO_ENGINES).stream().anyMatch(answer -> answer.orElse(0) > 0);
    }

    private synchronized List<OptionalDouble> ask(NvmlFunctions c, Pointer first, Pointer second, List<Integer> ids)
            throws NvmlException {
        request.version = NVML_GPM_METRICS_GET_VERSION;
        request.sample1 = first;
        request.sample2 = second;
        request.ask(ids);
        c.nvmlGpmMetricsGet(request);
        return IntStream.range(0, ids.size()).mapToObj(request::answer).toList();
    }

    private Map<Sensor, Double> between(NvmlFunctions c, Pointer first, Pointer second, List<Metric> metrics)
            throws NvmlException {
        List<OptionalDouble> answers =
                ask(c, first, second, metrics.stream().map(Metric::id).toList());
        Map<Sensor, Double> values = new EnumMap<>(Sensor.class);
        for (int i = 0; i < metrics.size(); i++) {
            double value = answers.get(i).orElse(Double.NaN);
            // Counters that were reset between the samples give a value far out of range; rounding, one just beyond it.
            double max = metrics.get(i).max();
            if (value >= 0 && value <= max + 1) {
                values.put(metrics.get(i).sensor(), Math.min(value, max));
            }
        }
        return values;
    }

    /** Frees the samples of all other instances. */
    void keepOnly(NvmlFunctions c, Collection<String> uuids) {
        latest.forEach((key, sample) -> {
            if (!key.equals(WHOLE_GPU) && !uuids.contains(key)) {
                latest.remove(key);
                free(c, sample.buffer());
            }
        });
    }

    void freeAll(NvmlFunctions c) {
        latest.values().forEach(sample -> free(c, sample.buffer()));
    }

    private static void free(NvmlFunctions c, Pointer buffer) {
        try {
            c.nvmlGpmSampleFree(buffer);
        } catch (NvmlException e) {
            LOG.log(Level.WARNING, "a GPM sample was not freed: {0}", e.getMessage());
        }
    }
}
