/** The data of Device Plugin mode: policies, GPUs and offers. */
@NullMarked
package io.kerf.api.plugin;

import org.jspecify.annotations.NullMarked;
