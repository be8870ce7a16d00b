/** What the API server has, kept current by watches. */
@NullMarked
@PerformsIo
package io.kerf.controller.cache;

import io.kerf.kube.runtime.PerformsIo;
import org.jspecify.annotations.NullMarked;
