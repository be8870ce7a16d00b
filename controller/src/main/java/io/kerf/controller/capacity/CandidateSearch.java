package io.kerf.controller.capacity;

import io.kerf.api.state.Capacity;
import io.kerf.api.state.Tenant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Decides what fits on one node. Unlike the scheduler it tries no two orders of the same devices, so it is quick. */
public final class CandidateSearch {
    private static final int MOST_STEPS = 500;

    private final Scenario scenario;
    private final List<CandidateSet> sets;
    private final List<Part> placed = new ArrayList<>();
    private int steps;

    private record Part(DeviceAvailability device, Capacity taken) {}

    private CandidateSearch(Scenario scenario, List<CandidateSet> sets) {
        this.scenario = scenario;
        this.sets = sets;
    }

    /** How many parts of a set there is room for, whatever its count. */
    public static long most(CandidateSet set, Scenario scenario) {
        return new CandidateSearch(scenario, List.of()).most(set);
    }

    /** Whether all the sets fit at once. A search that grows long gives the node the benefit of the doubt. */
    public static boolean fits(List<CandidateSet> sets, Scenario scenario) {
        if (sets.stream().anyMatch(set -> most(set, scenario) < set.count())) {
            return false;
        }
        if (sets.size() == 1) {
            return true;
        }
        // The last set is only counted, so that should be the one with the most choices.
        List<CandidateSet> sorted = sets.stream()
                .sorted(Comparator.comparingLong(set -> set.candidates().size() * set.count()))
                .toList();
        return new CandidateSearch(scenario, sorted)
                .place(0, 0, sorted.getFirst().count());
    }

    private boolean place(int index, int from, long missing) {
        CandidateSet set = sets.get(index);
        if (index == sets.size() - 1) {
            return most(set) >= set.count();
        }
        if (missing == 0) {
            return place(index + 1, 0, sets.get(index + 1).count());
        }
        for (int i = from; i < set.candidates().size(); i++) {
            DeviceAvailability device = set.candidates().get(i);
            if (set.partsIn(device, room(device, set.tenant())) > 0) {
                placed.add(new Part(device, set.partOf(device)));
                if (++steps > MOST_STEPS || place(index, set.apart() ? i + 1 : i, missing - 1)) {
                    return true;
                }
                placed.removeLast();
            }
        }
        return false;
    }

    // Placements nest like the halves of a ruler, so taking the narrowest first takes the most.
    private long most(CandidateSet set) {
        long parts = 0;
        List<DeviceAvailability> taken = new ArrayList<>();
        for (DeviceAvailability device : set.candidates()) {
            if (!taken.isEmpty()
                    && !taken.getFirst().gpu().address().equals(device.gpu().address())) {
                taken.clear();
            }
            long here = set.partsIn(device, room(device, set.tenant()));
            if (here > 0 && !overlapsAny(device, taken)) {
                parts += here;
                taken.add(device);
            }
        }
        return parts;
    }

    // It runs for every device of the fleet, which is too often for a stream.
    private static boolean overlapsAny(DeviceAvailability device, List<DeviceAvailability> others) {
        for (DeviceAvailability other : others) {
            if (device.overlaps(other)) {
                return true;
            }
        }
        return false;
    }

    private Capacity room(DeviceAvailability device, @Nullable Tenant tenant) {
        Capacity room = scenario.room(device, tenant);
        for (Part part : placed) {
            if (device.state().excludes(device.name(), part.device().name())) {
                return Capacity.NONE;
            }
            if (part.device().name().equals(device.name())) {
                room = room.minus(part.taken());
            }
        }
        return room;
    }
}
