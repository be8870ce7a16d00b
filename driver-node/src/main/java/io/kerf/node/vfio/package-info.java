/** Moves GPUs of any vendor to the kernel's vfio-pci driver and back, for virtual machines. */
@NullMarked
package io.kerf.node.vfio;

import org.jspecify.annotations.NullMarked;
