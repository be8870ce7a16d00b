/** The kubelet's sockets and files, for both fronts. */
@NullMarked
package io.kerf.node.kubelet;

import org.jspecify.annotations.NullMarked;
