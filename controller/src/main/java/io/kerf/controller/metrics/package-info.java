/** What the controller tells Prometheus. */
@NullMarked
@PerformsIo
package io.kerf.controller.metrics;

import io.kerf.kube.runtime.PerformsIo;
import org.jspecify.annotations.NullMarked;
