package io.kerf.node.vfio;

import io.kerf.node.records.ClaimRef;

/** Why the vendor's driver does not have a GPU, where passthrough is the reason. */
public sealed interface Absence {
    /**
     * A claim has it.
     *
     * @param kept it was on vfio-pci before, and stays there after
     */
    record Lent(ClaimRef claim, boolean kept) implements Absence {}

    /** The claim has gone, or was rolled back, but the kernel has not given the GPU back yet. */
    record Returning(ClaimRef claim) implements Absence {}

    /** Its administrator has bound it to vfio-pci, and no claim has it. */
    record Kept() implements Absence {}
}
