/** Which GPUs and partitions are sick, and when they are well again. */
@NullMarked
package io.kerf.node.health;

import org.jspecify.annotations.NullMarked;
