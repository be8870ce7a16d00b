/** Gathers the facts for each decision of admission, and keeps the templates, quotas and policies that it relies on. */
@NullMarked
@PerformsIo
package io.kerf.controller.webhook;

import io.kerf.kube.runtime.PerformsIo;
import org.jspecify.annotations.NullMarked;
