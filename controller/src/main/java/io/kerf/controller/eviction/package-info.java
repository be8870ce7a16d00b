/** Evicts the pods that cannot have their devices, or must give them up. */
@NullMarked
package io.kerf.controller.eviction;

import org.jspecify.annotations.NullMarked;
