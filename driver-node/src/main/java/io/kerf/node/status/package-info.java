/** Writes the node's state to the API server: PhysicalGPUs, their Events, and the Node's vendor labels. */
@NullMarked
package io.kerf.node.status;

import org.jspecify.annotations.NullMarked;
