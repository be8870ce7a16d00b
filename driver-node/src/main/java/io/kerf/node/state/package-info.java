/** The node's one state, and the monitors that keep it true to the GPUs. */
@NullMarked
package io.kerf.node.state;

import org.jspecify.annotations.NullMarked;
