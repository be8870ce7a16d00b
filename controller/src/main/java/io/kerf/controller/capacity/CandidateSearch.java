package io.kerf.controller.capacity;

import io.kerf.api.device.PciAddress;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/** Decides what fits on one node. Unlike the scheduler it tries no two orders of the same devices, so it is quick. */
public final class CandidateSearch {
    private static final int MOST_STEPS = 500;

    private final Scenario outlook;
    private final List<CandidateSet> lots;
    private final List<Part> placed = new ArrayList<>();
    private int steps;

    private record Part(DeviceAvailability item, Amounts amounts) {}

    private CandidateSearch(Scenario outlook, List<CandidateSet> lots) {
        this.outlook = outlook;
        this.lots = lots;
    }

    /** How many parts of a lot there is room for, whatever its count. */
    public static long most(CandidateSet lot, Scenario outlook) {
        return new CandidateSearch(outlook, List.of()).most(lot);
    }

    /** Whether all the lots fit at once. A search that grows long gives the node the benefit of the doubt. */
    public static boolean fits(List<CandidateSet> lots, Scenario outlook) {
        if (lots.stream().anyMatch(lot -> most(lot, outlook) < lot.count())) {
            return false;
        }
        if (lots.size() == 1) {
            return true;
        }
        // The last lot is only counted, so that should be the one with the most choices.
        List<CandidateSet> sorted = lots.stream()
                .sorted(Comparator.comparingLong(lot -> lot.candidates().size() * lot.count()))
                .toList();
        return new CandidateSearch(outlook, sorted)
                .place(0, 0, sorted.getFirst().count());
    }

    private boolean place(int index, int from, long missing) {
        CandidateSet lot = lots.get(index);
        if (index == lots.size() - 1) {
            return most(lot) >= lot.count();
        }
        if (missing == 0) {
            return place(index + 1, 0, lots.get(index + 1).count());
        }
        for (int i = from; i < lot.candidates().size(); i++) {
            DeviceAvailability item = lot.candidates().get(i);
            if (lot.partsIn(room(item)) > 0) {
                placed.add(new Part(item, lot.each()));
                if (++steps > MOST_STEPS || place(index, lot.apart() ? i + 1 : i, missing - 1)) {
                    return true;
                }
                placed.removeLast();
            }
        }
        return false;
    }

    // Placements nest like the halves of a ruler, so taking the narrowest first takes the most.
    private long most(CandidateSet lot) {
        long parts = 0;
        PciAddress card = null;
        long units = 0;
        for (DeviceAvailability item : lot.candidates()) {
            if (!item.gpu().address().equals(card)) {
                card = item.gpu().address();
                units = 0;
            }
            long here = (units & item.units()) == 0 ? lot.partsIn(room(item)) : 0;
            if (here > 0) {
                parts += here;
                units |= item.units();
            }
        }
        return parts;
    }

    private Amounts room(DeviceAvailability item) {
        Amounts room = outlook.room(item);
        for (Part part : placed) {
            if (part.item().overlaps(item)) {
                if (!part.item().name().equals(item.name())) {
                    return Amounts.NONE;
                }
                room = room.minus(part.amounts());
            }
        }
        return room;
    }
}
