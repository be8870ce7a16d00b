/** Chooses the nodes that are published with counters, where the scheduler cannot afford them on all. */
@NullMarked
package io.kerf.controller.partitionable;

import org.jspecify.annotations.NullMarked;
