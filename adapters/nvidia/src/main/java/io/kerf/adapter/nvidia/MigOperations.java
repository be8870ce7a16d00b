package io.kerf.adapter.nvidia;

import static io.kerf.adapter.nvidia.GpuInspector.gpu;

import io.kerf.api.adapter.AdapterException;
import io.kerf.api.device.Partition;
import io.kerf.api.device.PciAddress;
import io.kerf.api.device.Slot;
import io.kerf.nvml.NvmlDevice;
import org.jspecify.annotations.Nullable;

/** Changes the MIG mode and the MIG devices of a GPU. */
final class MigOperations {
    private final NvidiaDriver driver;
    private final GpuInspector inspector;
    private final EventBacklog backlog;
    private final FabricManager fabricManager;

    MigOperations(NvidiaDriver driver, GpuInspector inspector, EventBacklog backlog, FabricManager fabricManager) {
        this.driver = driver;
        this.inspector = inspector;
        this.backlog = backlog;
        this.fabricManager = fabricManager;
    }

    void setPartitioned(PciAddress address, boolean partitioned) throws AdapterException {
        driver.<@Nullable Void>attemptWithDaemons(
                "%s MIG mode on %s".formatted(partitioned ? "enable" : "disable", address), nvml -> {
                    NvmlDevice gpu = gpu(nvml, address);
                    // A switch may need a reset, which any hold on the GPU prevents. The next poll resumes the watch.
                    backlog.suspend(address, nvml.events(address.toString()));
                    if (inspector.migSwitch(address, gpu).set(partitioned) && !partitioned) {
                        fabricManager.awaitAnswer(gpu);
                    }
                    return null;
                });
    }

    Partition createPartition(PciAddress address, Slot slot) throws AdapterException {
        return driver.attempt(
                "create %s on %s".formatted(slot, address),
                nvml -> inspector
                        .partitionsToChange(address, gpu(nvml, address))
                        .create(slot));
    }

    void destroyPartition(PciAddress address, Slot slot) throws AdapterException {
        driver.<@Nullable Void>attempt("destroy %s on %s".formatted(slot, address), nvml -> {
            inspector.partitionsToChange(address, gpu(nvml, address)).destroy(slot);
            return null;
        });
    }

    boolean hasPendingMode(PciAddress address) throws AdapterException {
        return driver.attempt(
                "inspect " + address,
                nvml -> gpu(nvml, address)
                        .mig()
                        .mode()
                        .map(mode -> mode.pending() != mode.current())
                        .orElse(false));
    }

    boolean switchesAtBoot(PciAddress address) throws AdapterException {
        return driver.attempt("inspect " + address, nvml -> {
            GpuProperties facts = inspector.facts(address, gpu(nvml, address));
            return facts.canRepartition() && facts.switchesByReset();
        });
    }

    void setModeAtBoot(PciAddress address, boolean partitioned) throws AdapterException {
        driver.<@Nullable Void>attemptWithDaemons(
                "%s MIG mode on %s at the next boot".formatted(partitioned ? "enable" : "disable", address), nvml -> {
                    inspector.migSwitch(address, gpu(nvml, address)).setAtBoot(partitioned);
                    return null;
                });
    }
}
