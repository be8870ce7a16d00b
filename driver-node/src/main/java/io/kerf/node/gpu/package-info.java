/** The ways to the hardware: the PCI bus, a lock and an executor for each GPU, the adapters, and vfio-pci. */
@NullMarked
package io.kerf.node.gpu;

import org.jspecify.annotations.NullMarked;
