/** What the API server has, kept current by watches. */
@NullMarked
package io.kerf.controller.cache;

import org.jspecify.annotations.NullMarked;
