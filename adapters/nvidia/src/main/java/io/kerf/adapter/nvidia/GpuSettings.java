package io.kerf.adapter.nvidia;

import io.kerf.adapter.nvidia.process.Program;
import io.kerf.api.adapter.AdapterException;
import io.kerf.api.adapter.AdapterException.Reason;
import io.kerf.api.config.SharingConfig.Interval;
import io.kerf.api.device.Strategy;
import io.kerf.nvml.NvmlDevice;
import io.kerf.nvml.NvmlDevice.ComputeMode;
import io.kerf.nvml.NvmlException;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The settings of a whole GPU that sharing changes, or that passthrough loses. A partition has none. */
final class GpuSettings {
    // These keys and the enums' names are stored in claim records.
    private static final String COMPUTE_MODE = "computeMode";
    private static final String TIME_SLICE = "timeSlice";
    private static final String PERSISTENCE = "persistence";

    /** In the order of nvidia-smi's numbers. */
    private static final List<Interval> INTERVALS =
            List.of(Interval.DEFAULT, Interval.SHORT, Interval.MEDIUM, Interval.LONG);

    private static final Pattern LISTED = Pattern.compile("(?i)timeslice\\W+(default|short|medium|long)\\b");
    private static final int EXIT_NOT_SUPPORTED = 3;

    private final NvmlDevice gpu;
    private final HostPaths paths;

    GpuSettings(NvmlDevice gpu, HostPaths paths) {
        this.gpu = gpu;
        this.paths = paths;
    }

    Map<String, String> read(boolean withInterval) throws NvmlException, IOException, AdapterException {
        Map<String, String> settings = new HashMap<>();
        settings.put(COMPUTE_MODE, gpu.computeMode().name());
        if (withInterval) {
            settings.put(TIME_SLICE, interval().name());
        }
        return settings;
    }

    /** Those that differ from what the GPU has when the driver takes it afresh. */
    Map<String, String> unusual() throws NvmlException, IOException, AdapterException {
        Map<String, String> settings = read(false);
        settings.remove(COMPUTE_MODE, ComputeMode.DEFAULT.name());
        if (gpu.isPersistent()) {
            settings.put(PERSISTENCE, "on");
        }
        return settings;
    }

    /** Has nvidia-persistenced close the GPU, which would block an unbind. */
    void endPersistence() throws NvmlException {
        if (gpu.isPersistent()) {
            gpu.setPersistent(false);
        }
    }

    /** Under MPS the GPU admits only the server, so that a process which misses the daemon fails rather than runs free. */
    void apply(Strategy strategy, @Nullable Interval interval) throws NvmlException, IOException, AdapterException {
        setComputeMode(strategy == Strategy.MPS ? ComputeMode.EXCLUSIVE_PROCESS : ComputeMode.DEFAULT);
        if (interval != null) {
            setInterval(interval);
        }
    }

    void restore(Map<String, String> settings) throws NvmlException, IOException, AdapterException {
        String mode = settings.get(COMPUTE_MODE);
        if (mode != null) {
            setComputeMode(ComputeMode.valueOf(mode));
        }
        String interval = settings.get(TIME_SLICE);
        if (interval != null) {
            setInterval(Interval.valueOf(interval));
        }
        if (settings.containsKey(PERSISTENCE) && !gpu.isPersistent()) {
            gpu.setPersistent(true);
        }
    }

    private void setComputeMode(ComputeMode mode) throws NvmlException {
        if (gpu.computeMode() != mode) {
            gpu.setComputeMode(mode);
        }
    }

    private Interval interval() throws NvmlException, IOException, AdapterException {
        String listing = computePolicy("-l");
        Matcher row = LISTED.matcher(listing);
        if (!row.find()) {
            throw new AdapterException(Reason.FAILED, "nvidia-smi lists no time slice in " + Program.quote(listing));
        }
        return Interval.valueOf(row.group(1).toUpperCase(Locale.ROOT));
    }

    private void setInterval(Interval interval) throws NvmlException, IOException, AdapterException {
        if (interval() != interval) {
            computePolicy("--set-timeslice", String.valueOf(INTERVALS.indexOf(interval)));
        }
    }

    /** NVML has no public call for the time slice. */
    private String computePolicy(String... options) throws NvmlException, IOException, AdapterException {
        Program.Result result = Smi.run(
                paths,
                "a time-slice interval",
                Stream.concat(Stream.of("compute-policy", "-i", gpu.uuid()), Stream.of(options))
                        .toArray(String[]::new));
        if (result.status() == EXIT_NOT_SUPPORTED) {
            throw new AdapterException(
                    Reason.UNSUPPORTED,
                    "%s has no time-slice interval to set; remove timeSlicingConfig.interval (%s)"
                            .formatted(gpu.name(), Smi.said(result)));
        }
        return Smi.outputOf(result);
    }
}
