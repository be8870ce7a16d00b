package io.kerf.adapter.nvidia;

import static io.kerf.adapter.nvidia.GpuInspector.gpu;

import io.kerf.api.adapter.AdapterException;
import io.kerf.api.adapter.Diagnosis;
import io.kerf.api.adapter.Fault;
import io.kerf.api.adapter.Telemetry;
import io.kerf.api.device.PciAddress;
import io.kerf.api.device.Slot;
import io.kerf.nvml.Nvml;
import io.kerf.nvml.NvmlDevice;
import io.kerf.nvml.NvmlEvents.Event;
import io.kerf.nvml.NvmlException;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Reads a GPU's XID errors, its diagnosis and its telemetry. */
final class HealthReader {
    private final NvidiaDriver driver;
    private final GpuInspector inspector;
    private final EventBacklog backlog;
    private final Xids xids;
    private final DiagnosisReader examiner;
    private final boolean seesProcesses;

    HealthReader(
            NvidiaDriver driver,
            GpuInspector inspector,
            EventBacklog backlog,
            Xids xids,
            DiagnosisReader examiner,
            boolean seesProcesses) {
        this.driver = driver;
        this.inspector = inspector;
        this.backlog = backlog;
        this.xids = xids;
        this.examiner = examiner;
        this.seesProcesses = seesProcesses;
    }

    List<Fault> newFaults(PciAddress address) throws AdapterException {
        return driver.read("read the errors of " + address, nvml -> {
            List<Event> events = backlog.drain(address, nvml.events(address.toString())).stream()
                    .filter(event -> !xids.ignores(event))
                    .distinct()
                    .toList();
            Map<Integer, Slot> slots = events.isEmpty() ? null : slotsIfReadable(nvml, address);
            return events.stream()
                    .flatMap(event -> NvmlFaults.fault(event, slots).stream())
                    .toList();
        });
    }

    Diagnosis diagnose(PciAddress address) throws AdapterException {
        return driver.read("read the health of " + address, nvml -> examiner.diagnose(gpu(nvml, address)));
    }

    Telemetry telemetry(PciAddress address) throws AdapterException {
        return driver.read("read the sensors of " + address, nvml -> {
            NvmlDevice gpu = gpu(nvml, address);
            Optional<Integer> minor = gpu.optional().ask("its device file in metrics", gpu::minor);
            return NvmlTelemetry.telemetry(
                    nvml.sensors(address.toString()).read(), minor, backlog.lastXid(address), seesProcesses);
        });
    }

    /** Does not fail, because events that have been taken cannot be read again. */
    private @Nullable Map<Integer, Slot> slotsIfReadable(Nvml nvml, PciAddress address) {
        try {
            return inspector.partitions(address, gpu(nvml, address)).slotsByInstanceId();
        } catch (NvmlException | IOException | AdapterException unreadable) {
            return null;
        }
    }
}
