/** From GPUClasses to the names that pods ask for, and their DeviceClasses. */
@NullMarked
package io.kerf.controller.gpuclass;

import org.jspecify.annotations.NullMarked;
