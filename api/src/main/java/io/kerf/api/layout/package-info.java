/** Layouts: how an administrator wants a node's GPUs cut, under a name that a label picks. */
@NullMarked
package io.kerf.api.layout;

import org.jspecify.annotations.NullMarked;
