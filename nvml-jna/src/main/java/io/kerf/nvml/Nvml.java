package io.kerf.nvml;

import java.util.Optional;

/** A lease on an {@link NvmlSession}. What it hands out is good until it is closed. */
public interface Nvml extends AutoCloseable {
    String driverVersion() throws NvmlException;

    /** The newest CUDA that the driver supports, as 1000 * major + 10 * minor. */
    int cudaVersion() throws NvmlException;

    /** The GPU at a PCI address such as {@code 0000:8f:00.0}, if the driver has one there. */
    Optional<NvmlDevice> gpu(String busId) throws NvmlException;

    /** Unlike the rest, the queue outlives the lease. One thread at a time may use a GPU's. */
    NvmlEvents events(String busId);

    NvmlSensors sensors(String busId);

    /** Whether the library's file has been replaced or removed since it was loaded. */
    boolean isOutdated();

    @Override
    void close();
}
