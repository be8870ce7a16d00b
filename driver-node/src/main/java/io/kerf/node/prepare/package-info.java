/** Prepares and releases devices for either front, and keeps prepared ones as their checkpoints say. */
@NullMarked
package io.kerf.node.prepare;

import org.jspecify.annotations.NullMarked;
