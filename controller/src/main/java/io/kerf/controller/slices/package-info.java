/** From PhysicalGPUs to ResourceSlices. */
@NullMarked
package io.kerf.controller.slices;

import org.jspecify.annotations.NullMarked;
