/** The custom resources of {@code gpu.deckhouse.io/v1alpha1}. */
@NullMarked
package io.kerf.kube.v1alpha1;

import org.jspecify.annotations.NullMarked;
