/** What every reconciler needs of the Kubernetes client: informers, work queues and Events. */
@NullMarked
package io.kerf.kube.runtime;

import org.jspecify.annotations.NullMarked;
