/** Describes the GPUs in the Node's labels, in each vendor's own words. */
@NullMarked
package io.kerf.node.labels;

import org.jspecify.annotations.NullMarked;
