/** Serving admission reviews over TLS, with a certificate that is made at run time or supplied. */
@NullMarked
package io.kerf.controller.webhook.server;

import org.jspecify.annotations.NullMarked;
