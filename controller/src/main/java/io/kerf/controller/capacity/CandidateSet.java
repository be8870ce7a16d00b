package io.kerf.controller.capacity;

import java.util.List;

/**
 * So many parts of one size, to be taken from some devices of one node.
 *
 * @param candidates GPU by GPU, and on each GPU the narrowest first
 * @param apart whether each part must be of another device
 */
public record CandidateSet(List<DeviceAvailability> candidates, long count, Amounts each, boolean apart) {
    public CandidateSet from(List<DeviceAvailability> others) {
        return new CandidateSet(others, count, each, apart);
    }

    long partsIn(Amounts room) {
        return apart ? Math.min(1, room.holds(each)) : room.holds(each);
    }
}
