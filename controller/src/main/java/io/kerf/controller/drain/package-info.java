/** Empties the GPUs whose layout is about to change. */
@NullMarked
package io.kerf.controller.drain;

import org.jspecify.annotations.NullMarked;
