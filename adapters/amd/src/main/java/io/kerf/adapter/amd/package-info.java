/** The adapter for AMD Instinct GPUs, which knows them by the files of the kernel's amdgpu driver alone. */
@NullMarked
package io.kerf.adapter.amd;

import org.jspecify.annotations.NullMarked;
