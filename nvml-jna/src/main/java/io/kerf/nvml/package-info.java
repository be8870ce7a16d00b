/**
 * NVIDIA's management library, in three layers.
 *
 * <ol>
 *   <li>{@code NvmlFunctions}, {@code NvmlStructs} and {@code NvmlConstants} mirror the part of {@code nvml.h} in use,
 *       under its own names. Tests hold them to the header.
 *   <li>{@code LoadedLibrary} makes the calls, turns return codes into exceptions and keeps the library loaded.
 *   <li>{@link io.kerf.nvml.Nvml}, {@link io.kerf.nvml.NvmlDevice} and {@link io.kerf.nvml.Mig} speak in identifiers and
 *       records. NVML reuses a handle once its object is gone, so none is kept beyond the method that took it.
 * </ol>
 *
 * Start from {@link io.kerf.nvml.NvmlSession}.
 */
@NullMarked
package io.kerf.nvml;

import org.jspecify.annotations.NullMarked;
