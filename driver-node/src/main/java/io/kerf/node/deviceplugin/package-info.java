/** The front for the kubelet's device plugin API. */
@NullMarked
package io.kerf.node.deviceplugin;

import org.jspecify.annotations.NullMarked;
