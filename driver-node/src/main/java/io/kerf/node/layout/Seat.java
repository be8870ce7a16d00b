package io.kerf.node.layout;

import io.kerf.api.adapter.Card;
import io.kerf.api.device.PciAddress;
import io.kerf.api.device.Profile;
import io.kerf.api.layout.PciModel;
import io.kerf.node.records.ClaimRef;
import java.util.List;

/**
 * One of the vendor's GPUs, as a layout sees it.
 *
 * @param profiles as far as they are known, which may be from an earlier look or from the vendor's table
 */
record Seat(int index, PciAddress address, PciModel model, List<Profile> profiles, Sight sight) {
    sealed interface Sight {}

    /**
     * A GPU that answered.
     *
     * @param holders in words
     * @param switchesAtBoot whether a reboot gets past the GPU's mode lock
     */
    record Seen(Card card, Cut atRest, List<String> holders, boolean switchesAtBoot) implements Sight {}

    /** A virtual machine has the GPU, and so it is whole. */
    record Lent(ClaimRef claim) implements Sight {}

    record Silent(String cause) implements Sight {}

    /** False for a GPU that cannot be asked. */
    boolean lacksPartitioning() {
        return sight instanceof Seen seen && seen.card().capabilities().partitionSupport() == null;
    }

    @Override
    public String toString() {
        return "GPU %d (%s)".formatted(index, address);
    }
}
