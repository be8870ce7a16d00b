package io.kerf.adapter.nvidia;

import static io.kerf.adapter.nvidia.GpuInspector.gpu;

import io.kerf.api.adapter.AdapterException;
import io.kerf.api.device.DeviceId;
import io.kerf.api.device.ProfileName.Variant;
import io.kerf.api.device.Slot;
import io.kerf.cdi.ContainerEdits;
import io.kerf.cdi.ContainerEdits.DeviceNode;
import io.kerf.nvml.Mig;
import io.kerf.nvml.NvmlDevice;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Lists what a container needs of the driver, and for each device. */
final class ContainerEditor {
    /** Keeps NVIDIA's container runtime, where it is the default, from adding the GPUs that the image asks for. */
    private static final String NO_OTHER_DEVICES = "NVIDIA_VISIBLE_DEVICES=void";

    private final HostPaths paths;
    private final NvidiaDriver driver;
    private final GpuInspector inspector;
    private final UvmModule uvm;
    private final DeviceNodes deviceNodes;
    private final DriverMounts mounts;

    ContainerEditor(
            HostPaths paths,
            NvidiaDriver driver,
            GpuInspector inspector,
            UvmModule uvm,
            DeviceNodes deviceNodes,
            DriverMounts mounts) {
        this.paths = paths;
        this.driver = driver;
        this.inspector = inspector;
        this.uvm = uvm;
        this.deviceNodes = deviceNodes;
        this.mounts = mounts;
    }

    void findDriverFiles() throws IOException {
        Optional<String> version = paths.host().read(paths.sysRoot().resolve("module/nvidia/version"));
        if (version.isPresent()) {
            mounts.of(version.get().strip());
            deviceNodes.common();
        }
    }

    ContainerEdits driverEdits() throws AdapterException {
        return driver.attempt("give the NVIDIA driver to a container", nvml -> {
            // After a boot, a claim that was prepared before may come back ahead of the first look at its GPU.
            uvm.load();
            List<DeviceNode> nodes = deviceNodes.common();
            ContainerEdits files = mounts.of(nvml.driverVersion());
            List<String> env = new ArrayList<>(List.of(NO_OTHER_DEVICES));
            env.addAll(files.env());
            // Not by plus, which would compare some hundred mounts for every claim.
            return new ContainerEdits(env, nodes, files.mounts(), files.hooks());
        });
    }

    ContainerEdits deviceEdits(DeviceId device) throws AdapterException {
        return driver.attempt("give %s to a container".formatted(device), nvml -> {
            NvmlDevice gpu = gpu(nvml, device.card());
            Slot slot = device.slot();
            List<DeviceNode> nodes = new ArrayList<>();
            if (slot == null) {
                nodes.add(deviceNodes.wholeGpu(gpu.minor()));
            } else {
                Mig.Device partition = inspector.partitions(device.card(), gpu).device(slot);
                nodes.addAll(
                        deviceNodes.partition(gpu.minor(), partition.gpuInstanceId(), partition.computeInstanceId()));
            }
            if (slot == null || slot.profile().variant() == Variant.GRAPHICS) {
                nodes.addAll(deviceNodes.graphics(device.card()));
            }
            return new ContainerEdits(List.of(), nodes, List.of(), List.of());
        });
    }
}
