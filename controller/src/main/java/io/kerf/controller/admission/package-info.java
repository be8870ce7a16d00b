/** What the webhooks decide. Each decision takes the object and the facts, returns a value, and does no I/O. */
@NullMarked
package io.kerf.controller.admission;

import org.jspecify.annotations.NullMarked;
