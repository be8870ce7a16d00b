/** The chart's hooks: what upgrading and uninstalling take beyond what Helm does. */
@NullMarked
package io.kerf.controller.hooks;

import org.jspecify.annotations.NullMarked;
