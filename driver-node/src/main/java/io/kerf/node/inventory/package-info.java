/** Tells the cluster which GPUs the node has and what they are doing. */
@NullMarked
package io.kerf.node.inventory;

import org.jspecify.annotations.NullMarked;
