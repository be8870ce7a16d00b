/** The controller's entry point and wiring. */
@NullMarked
@PerformsIo
package io.kerf.controller;

import io.kerf.kube.runtime.PerformsIo;
import org.jspecify.annotations.NullMarked;
