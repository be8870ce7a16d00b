/** The way to the GPUs: the PCI bus, one lock per GPU, and a deadline on every call to the adapter. */
@NullMarked
package io.kerf.node.hardware;

import org.jspecify.annotations.NullMarked;
