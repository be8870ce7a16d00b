/** What the node reads from the API server about itself. */
@NullMarked
package io.kerf.node.cluster;

import org.jspecify.annotations.NullMarked;
