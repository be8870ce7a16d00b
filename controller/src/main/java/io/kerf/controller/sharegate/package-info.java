/** Keeps shares and exclusive users off each other's hardware, which the scheduler cannot. */
@NullMarked
package io.kerf.controller.sharegate;

import org.jspecify.annotations.NullMarked;
