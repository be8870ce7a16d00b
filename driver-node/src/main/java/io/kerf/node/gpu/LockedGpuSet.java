package io.kerf.node.gpu;

import static java.util.Objects.requireNonNull;

import io.kerf.api.device.PciAddress;
import java.util.HashMap;
import java.util.Map;

/** The GPUs that one piece of work has to itself until it closes this. */
public final class LockedGpuSet implements AutoCloseable {
    private final Map<PciAddress, LockedGpu> gpus = new HashMap<>();

    LockedGpuSet() {}

    void add(LockedGpu gpu) {
        gpus.put(gpu.address(), gpu);
    }

    public LockedGpu get(PciAddress address) {
        return requireNonNull(gpus.get(address), () -> "GPU " + address + " is not locked");
    }

    @Override
    public void close() {
        gpus.values().forEach(LockedGpu::unlock);
        gpus.clear();
    }
}
