package io.kerf.api.adapter;

/** Something that a GPU or a partition can tell of itself, in the unit that ends its name. Percents run to 100. */
public enum Measure {
    CORE_CLOCK_MHZ,
    MEMORY_CLOCK_MHZ,
    CORE_TEMPERATURE_CELSIUS,
    MEMORY_TEMPERATURE_CELSIUS,
    POWER_WATTS,
    /** Since the driver was loaded, as are the totals. */
    ENERGY_MILLIJOULES,

    MEMORY_USED_BYTES,
    MEMORY_FREE_BYTES,
    /** What the driver and the firmware keep. With used and free it makes the whole. */
    MEMORY_RESERVED_BYTES,

    /** The part of the time in which some kernel ran. */
    BUSY_PERCENT,
    /** The part of the time in which memory was read or written. */
    MEMORY_BUSY_PERCENT,
    ENCODER_BUSY_PERCENT,
    DECODER_BUSY_PERCENT,

    /** This and the next six come from performance counters, and are averages since the previous reading. */
    ENGINE_ACTIVE_PERCENT,
    MULTIPROCESSORS_ACTIVE_PERCENT,
    MULTIPROCESSOR_OCCUPANCY_PERCENT,
    TENSOR_ACTIVE_PERCENT,
    MEMORY_BANDWIDTH_PERCENT,
    PCIE_SENT_BYTES_PER_SECOND,
    PCIE_RECEIVED_BYTES_PER_SECOND,

    PCIE_REPLAYS_TOTAL,
    /** Rows of memory that spares have replaced. */
    CORRECTABLE_REMAPPED_ROWS_TOTAL,
    UNCORRECTABLE_REMAPPED_ROWS_TOTAL,
    /** 1 if a bad row could not be replaced, else 0. */
    ROW_REMAP_FAILED,
    /** The vendor's number for the latest error, harmless or not. Absent until there has been one. */
    LAST_ERROR_CODE
}
