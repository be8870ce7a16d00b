package io.kerf.node.gpu;

/** The ways to the node's GPUs. */
public record NodeHardware(
        PciBus bus,
        AdapterRegistry vendors,
        GpuLocks locks,
        ExcludedGpus exclusions,
        Passthrough passthrough,
        ModeSwitcher modes) {}
