/** What the node stores: its checkpoints, and the stored form of each file, apart from the model. */
@NullMarked
package io.kerf.node.checkpoint;

import org.jspecify.annotations.NullMarked;
