/** Cuts the node's GPUs into the layout that a label names, and keeps them so. */
@NullMarked
package io.kerf.node.layout;

import org.jspecify.annotations.NullMarked;
