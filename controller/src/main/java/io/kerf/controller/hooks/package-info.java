/** The chart's hooks: what upgrading and uninstalling take beyond what Helm does. */
@NullMarked
@PerformsIo
package io.kerf.controller.hooks;

import io.kerf.kube.runtime.PerformsIo;
import org.jspecify.annotations.NullMarked;
