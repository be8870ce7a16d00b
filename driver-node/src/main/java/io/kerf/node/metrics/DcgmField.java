package io.kerf.node.metrics;

import io.kerf.api.adapter.Measure;
import io.kerf.node.metrics.Families.Family;
import io.kerf.node.metrics.Families.MetricType;

/**
 * A measure under the name and in the unit that dcgm-exporter gives it.
 *
 * @param divisor turns the measure's unit into the metric's
 * @param divisible whether each partition has its own, rather than a part in the GPU's
 */
record DcgmField(Family family, double divisor, boolean divisible) {
    private static final double MIB = 1 << 20;

    static DcgmField of(Measure measure) {
        return switch (measure) {
            case CORE_CLOCK_MHZ -> gauge("DEV_SM_CLOCK", "The multiprocessors' clock, in MHz.");
            case MEMORY_CLOCK_MHZ -> gauge("DEV_MEM_CLOCK", "The memory's clock, in MHz.");
            case CORE_TEMPERATURE_CELSIUS -> gauge("DEV_GPU_TEMP", "The chip's temperature, in degrees Celsius.");
            case MEMORY_TEMPERATURE_CELSIUS ->
                gauge("DEV_MEMORY_TEMP", "The memory's temperature, in degrees Celsius.");
            case POWER_WATTS -> gauge("DEV_POWER_USAGE", "What the GPU draws, in watts.");
            case ENERGY_MILLIJOULES ->
                total("DEV_TOTAL_ENERGY_CONSUMPTION", "Millijoules since the driver was loaded.");
            case MEMORY_USED_BYTES -> own("DEV_FB_USED", MIB, "Memory that is allocated, in MiB.");
            case MEMORY_FREE_BYTES -> own("DEV_FB_FREE", MIB, "Memory that is left, in MiB.");
            case MEMORY_RESERVED_BYTES -> own("DEV_FB_RESERVED", MIB, "Memory that the driver keeps, in MiB.");
            case BUSY_PERCENT -> own("DEV_GPU_UTIL", 1, "The percent of time in which a kernel ran.");
            case MEMORY_BUSY_PERCENT ->
                own("DEV_MEM_COPY_UTIL", 1, "The percent of time in which memory was accessed.");
            case ENCODER_BUSY_PERCENT -> own("DEV_ENC_UTIL", 1, "How busy the video encoders were, in percent.");
            case DECODER_BUSY_PERCENT -> own("DEV_DEC_UTIL", 1, "How busy the video decoders were, in percent.");
            case ENGINE_ACTIVE_PERCENT -> own("PROF_GR_ENGINE_ACTIVE", 100, "The part of time in which work ran.");
            case MULTIPROCESSORS_ACTIVE_PERCENT -> own("PROF_SM_ACTIVE", 100, "The part of multiprocessors at work.");
            case MULTIPROCESSOR_OCCUPANCY_PERCENT -> own("PROF_SM_OCCUPANCY", 100, "The part of warp slots in use.");
            case TENSOR_ACTIVE_PERCENT -> own("PROF_PIPE_TENSOR_ACTIVE", 100, "The part of time with tensor work.");
            case MEMORY_BANDWIDTH_PERCENT -> own("PROF_DRAM_ACTIVE", 100, "The part of memory bandwidth in use.");
            case PCIE_SENT_BYTES_PER_SECOND -> gauge("PROF_PCIE_TX_BYTES", "Bytes a second that it sent over PCIe.");
            case PCIE_RECEIVED_BYTES_PER_SECOND -> gauge("PROF_PCIE_RX_BYTES", "Bytes a second that it got over PCIe.");
            case PCIE_REPLAYS_TOTAL -> total("DEV_PCIE_REPLAY_COUNTER", "PCIe packets that had to be sent again.");
            case CORRECTABLE_REMAPPED_ROWS_TOTAL ->
                total("DEV_CORRECTABLE_REMAPPED_ROWS", "Rows of memory replaced after corrected errors.");
            case UNCORRECTABLE_REMAPPED_ROWS_TOTAL ->
                total("DEV_UNCORRECTABLE_REMAPPED_ROWS", "Rows of memory replaced after uncorrectable errors.");
            case ROW_REMAP_FAILED -> gauge("DEV_ROW_REMAP_FAILURE", "1 if a bad row of memory could not be replaced.");
            case LAST_ERROR_CODE -> gauge("DEV_XID_ERRORS", "The code of the GPU's latest error.");
        };
    }

    private static DcgmField gauge(String name, String help) {
        return new DcgmField(family(name, MetricType.GAUGE, help), 1, false);
    }

    private static DcgmField total(String name, String help) {
        return new DcgmField(family(name, MetricType.UNTYPED, help), 1, false);
    }

    private static DcgmField own(String name, double divisor, String help) {
        return new DcgmField(family(name, MetricType.GAUGE, help), divisor, true);
    }

    private static Family family(String name, MetricType type, String help) {
        return new Family("DCGM_FI_" + name, type, help);
    }
}
