/** Tells each pod that waits for a device why, and what would help. */
@NullMarked
package io.kerf.controller.pending;

import org.jspecify.annotations.NullMarked;
