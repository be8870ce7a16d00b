/** The admission of ResourceClaims and their templates. */
@NullMarked
package io.kerf.controller.admission.claim;

import org.jspecify.annotations.NullMarked;
