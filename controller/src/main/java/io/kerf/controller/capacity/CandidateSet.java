package io.kerf.controller.capacity;

import io.kerf.api.state.Capacity;
import io.kerf.api.state.Tenant;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * So many parts of one size, to be taken from some devices of one node.
 *
 * @param candidates GPU by GPU, and on each GPU the narrowest first
 * @param apart whether each part must be of another device
 * @param tenant who asks, if that matters and is known
 */
public record CandidateSet(
        List<DeviceAvailability> candidates,
        long count,
        Capacity each,
        boolean apart,
        @Nullable Tenant tenant) {
    public CandidateSet narrowedTo(Predicate<DeviceAvailability> kept) {
        return new CandidateSet(candidates.stream().filter(kept).toList(), count, each, apart, tenant);
    }

    /** What one part takes of the device. */
    public Capacity partOf(DeviceAvailability device) {
        return each.takenOf(device.name());
    }

    long partsIn(DeviceAvailability device, Capacity room) {
        long parts = room.holds(partOf(device));
        return apart ? Math.min(1, parts) : parts;
    }
}
