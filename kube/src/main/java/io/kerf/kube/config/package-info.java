/** The opaque configs that a claim or a DeviceClass may carry. */
@NullMarked
package io.kerf.kube.config;

import org.jspecify.annotations.NullMarked;
