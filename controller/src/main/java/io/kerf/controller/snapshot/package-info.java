/** What the controller knows of one node at one moment, as immutable records. */
@NullMarked
package io.kerf.controller.snapshot;

import org.jspecify.annotations.NullMarked;
