/** Serving admission reviews over TLS, with a certificate that is made at run time or supplied. */
@NullMarked
@PerformsIo
package io.kerf.controller.webhook.server;

import io.kerf.kube.runtime.PerformsIo;
import org.jspecify.annotations.NullMarked;
