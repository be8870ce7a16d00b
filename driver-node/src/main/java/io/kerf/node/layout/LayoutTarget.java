package io.kerf.node.layout;

import io.kerf.api.adapter.Card;
import io.kerf.api.device.PciAddress;
import io.kerf.api.device.Profile;
import io.kerf.api.layout.PciModel;
import io.kerf.api.state.Owner;
import java.util.List;

/**
 * One of the vendor's GPUs, as a layout sees it.
 *
 * @param profiles as far as they are known, which may be from an earlier look or from the vendor's table
 */
record LayoutTarget(int index, PciAddress address, PciModel model, List<Profile> profiles, State state) {
    sealed interface State {}

    /**
     * A GPU that answered.
     *
     * @param consumers in words
     * @param switchesAtBoot whether a reboot gets past the GPU's mode lock
     */
    record Inspected(Card gpu, MigConfig persistent, List<String> consumers, boolean switchesAtBoot) implements State {
        boolean isUniform() {
            return gpu.capabilities().partitionsUniformly();
        }

        /** Whether a change would evict a pod or destroy a MIG device. A mode's partitions are nobody's work. */
        boolean isOccupied() {
            return !consumers.isEmpty() || !(isUniform() || persistent.isEmpty());
        }
    }

    /** A virtual machine has the GPU, and so it is whole. */
    record PassedThrough(Owner claim) implements State {}

    record Unreachable(String cause) implements State {}

    /** False for a GPU that cannot be asked. */
    boolean lacksPartitioning() {
        return state instanceof Inspected inspected
                && inspected.gpu().capabilities().partitionSupport() == null;
    }

    @Override
    public String toString() {
        return "GPU %d (%s)".formatted(index, address);
    }
}
