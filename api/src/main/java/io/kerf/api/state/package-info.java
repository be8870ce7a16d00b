/** The state of a GPU and the one rule for what fits on it, for the node and the controller alike. */
@NullMarked
package io.kerf.api.state;

import org.jspecify.annotations.NullMarked;
