/** The adapter for NVIDIA GPUs: their state through NVML, and what a container needs from the driver's files. */
@NullMarked
package io.kerf.adapter.nvidia;

import org.jspecify.annotations.NullMarked;
