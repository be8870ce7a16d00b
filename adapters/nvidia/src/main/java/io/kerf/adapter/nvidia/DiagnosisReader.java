package io.kerf.adapter.nvidia;

import io.kerf.api.adapter.Diagnosis;
import io.kerf.api.adapter.Fault;
import io.kerf.nvml.NvmlDevice;
import io.kerf.nvml.NvmlDevice.Fabric;
import io.kerf.nvml.NvmlException;
import java.io.IOException;
import java.util.Optional;

/** Finds out whether a GPU is sound, and whether CUDA would start on it. */
final class DiagnosisReader {
    private static final Fault NO_FABRIC_PARTITION = Fault.ofCard(
            "FabricPartitionInactive",
            "Fabric Manager is set up for virtual machines, and no fabric partition with this GPU is active;"
                    + " containers need FABRIC_MODE=0");

    private final UvmModule uvm;
    private final FabricManager fabricManager;

    DiagnosisReader(UvmModule uvm, FabricManager fabricManager) {
        this.uvm = uvm;
        this.fabricManager = fabricManager;
    }

    Diagnosis diagnose(NvmlDevice gpu) throws NvmlException, IOException {
        Optional<Fault> notReady = uvm.load().map(why -> Fault.ofCard("UVMNotLoaded", why));
        Fabric fabric = gpu.fabric();
        if (fabric == Fabric.PENDING && fabricManager.servesGuests()) {
            notReady = Optional.of(NO_FABRIC_PARTITION);
            fabric = Fabric.NONE;
        } else if (fabric == Fabric.PENDING && GpuInspector.migEnabled(gpu)) {
            // The driver suspends the registration in MIG mode, in which no link is used.
            fabric = Fabric.NONE;
        }
        Diagnosis hardware = NvmlFaults.diagnosis(gpu.recoveryAction(), fabric);
        return new Diagnosis(hardware.recovery(), hardware.fault(), notReady.orElse(null));
    }
}
