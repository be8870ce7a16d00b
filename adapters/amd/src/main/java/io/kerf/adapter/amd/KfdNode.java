package io.kerf.adapter.amd;

/**
 * A GPU or a partition in the topology of KFD, the part of amdgpu that serves compute.
 *
 * @param index of the partition within its GPU
 * @param gpuId by which KFD's processes name it; 0 if unknown
 * @param memoryBytes 0 if unknown
 * @param hive equal for the GPUs that xGMI joins; 0 for none
 */
record KfdNode(
        int index,
        int renderMinor,
        long gpuId,
        int dies,
        int computeUnits,
        int simdsPerComputeUnit,
        long memoryBytes,
        int gfxVersion,
        long uniqueId,
        long hive) {

    /** The compiler's name for the instruction set: the version 90010 is {@code gfx90a}. */
    String gfxTarget() {
        return "gfx%d%x%x".formatted(gfxVersion / 10_000, gfxVersion / 100 % 100, gfxVersion % 100);
    }
}
