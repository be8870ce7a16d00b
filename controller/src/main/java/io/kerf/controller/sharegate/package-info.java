/** Keeps shares off hardware that an exclusive claim or another tenant has, which the scheduler alone cannot. */
@NullMarked
package io.kerf.controller.sharegate;

import org.jspecify.annotations.NullMarked;
