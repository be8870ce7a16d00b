/** Keeps allocated claims true: which hardware each got, and whether its pod still needs it. */
@NullMarked
package io.kerf.controller.claims;

import org.jspecify.annotations.NullMarked;
