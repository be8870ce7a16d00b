/** The front for Dynamic Resource Allocation: the kubelet's services, and the claims behind its calls. */
@NullMarked
package io.kerf.node.dra;

import org.jspecify.annotations.NullMarked;
