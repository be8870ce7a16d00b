package io.kerf.nvml;

import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * One GPU's sensors and counters. They may be read while another thread changes its MIG instances, but by one thread at
 * a time. A sensor that is missing or broken is left out; only the loss of the GPU or the driver fails a reading.
 */
public interface NvmlSensors {
    Reading read() throws NvmlException;

    /** The index is the one that {@code nvidia-smi} shows. */
    record Reading(Optional<Integer> index, Map<Sensor, Double> values, List<Instance> instances) {}

    /** A MIG device, with the values of its GPU instance. */
    record Instance(int gpuInstanceId, String uuid, Map<Sensor, Double> values) {}

    enum Sensor {
        SM_CLOCK_MHZ,
        MEMORY_CLOCK_MHZ,
        TEMPERATURE_CELSIUS,
        MEMORY_TEMPERATURE_CELSIUS,
        POWER_MILLIWATTS,
        ENERGY_MILLIJOULES,
        MEMORY_USED_BYTES,
        MEMORY_FREE_BYTES,
        MEMORY_RESERVED_BYTES,
        GPU_PERCENT,
        MEMORY_PERCENT,
        ENCODER_PERCENT,
        DECODER_PERCENT,
        PCIE_REPLAYS,
        CORRECTABLE_REMAPPED_ROWS,
        UNCORRECTABLE_REMAPPED_ROWS,
        ROW_REMAP_FAILED,

        /** This and the rest need Hopper. They are averages since the previous reading, so the first has none. */
        GRAPHICS_PERCENT,
        SM_PERCENT,
        SM_OCCUPANCY_PERCENT,
        TENSOR_PERCENT,
        DRAM_PERCENT,
        PCIE_TX_MIB_PER_SECOND,
        PCIE_RX_MIB_PER_SECOND
    }
}
