package io.kerf.controller.slices;

import io.kerf.api.device.DeviceId;
import io.kerf.api.device.DeviceName;
import io.kerf.api.state.Tenant;
import io.kerf.controller.sharegate.ShareGate;
import io.kerf.controller.snapshot.Gpu;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A device as it is to be published.
 *
 * @param tokens of the selections that cover its GPU
 */
record SliceDevice(Gpu gpu, DeviceName name, List<String> tokens, Access access) {
    sealed interface Access {}

    /**
     * For one claim.
     *
     * @param units what it takes of its GPU's counters; empty where nothing that is published overlaps it
     * @param ordinal its position among the node's exclusive devices of the same shape
     * @param ordinalFromEnd the same, counted from the other end
     */
    record Exclusive(Set<String> units, int ordinal, int ordinalFromEnd) implements Access {}

    /**
     * For many claims.
     *
     * @param gated whether a claim that is allocated it must wait for the controller's answer
     * @param tenant whom an MPS device serves, if anyone
     */
    record Shared(boolean gated, @Nullable Tenant tenant) implements Access {
        static final Shared IDLE = new Shared(true, null);

        static Shared behind(@Nullable ShareGate gate) {
            return gate == null ? IDLE : new Shared(gate.phase() != ShareGate.Phase.OPEN, gate.tenant());
        }
    }

    DeviceId id() {
        return name.hardware();
    }
}
