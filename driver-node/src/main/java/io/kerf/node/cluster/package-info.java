/** What the API server says of this node, and whether something else serves its GPUs. */
@NullMarked
package io.kerf.node.cluster;

import org.jspecify.annotations.NullMarked;
