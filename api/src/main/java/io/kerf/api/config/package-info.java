/** The settings of a shared device. */
@NullMarked
package io.kerf.api.config;

import org.jspecify.annotations.NullMarked;
