/** Kubernetes' own types, as Kerf reads them. */
@NullMarked
package io.kerf.kube.resource;

import org.jspecify.annotations.NullMarked;
