package io.kerf.node.gpu;

import io.kerf.api.state.Owner;

/** Why the vendor's driver does not have a GPU, where passthrough is the reason. */
public sealed interface VfioState {
    /**
     * A claim has it.
     *
     * @param kept it was on vfio-pci before, and stays there after
     */
    record PassedThrough(Owner owner, boolean kept) implements VfioState {}

    /** The claim has gone, or was rolled back, but the kernel has not given the GPU back yet. */
    record Returning(Owner owner) implements VfioState {}

    /** Its administrator has bound it to vfio-pci, and no claim has it. */
    record Kept() implements VfioState {}
}
