/** What each node could give, and what of that is free now. */
@NullMarked
package io.kerf.controller.capacity;

import org.jspecify.annotations.NullMarked;
