package io.kerf.api.device;

import java.util.BitSet;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.concurrent.CopyOnWriteArrayList;
import org.jspecify.annotations.Nullable;

/**
 * Decides what overlaps what on one GPU, for the controller and the node alike.
 *
 * <p>A GPU is a set of units. A device takes some of them, and two devices overlap when they take the same one. The
 * controller publishes the units as counters, so the scheduler reaches the same verdict.
 */
public final class Geometry {
    private static final String UNDIVIDED = "card";

    /** A fleet has a few models. The limit is for a node that makes up others. */
    private static final int MOST_KEPT = 64;

    private static final List<Geometry> KEPT = new CopyOnWriteArrayList<>();

    private final SortedSet<String> units = new TreeSet<>();
    private final Map<Slot, SortedSet<String>> unitsBySlot = new HashMap<>();
    private final Map<Slot, BitSet> masks = new HashMap<>();
    private final List<Profile> profiles;
    private final int slices;

    public Geometry(List<Profile> profiles) {
        this.profiles = List.copyOf(profiles);
        // Two ranges overlap exactly when one holds the other's start, so only a slice at which something starts needs
        // to be a unit. That leaves eight for an H100, and four GPUs fit the 32 counters of a 1.34 slice.
        TreeSet<Integer> starts = new TreeSet<>();
        profiles.forEach(profile -> starts.addAll(profile.starts()));
        for (Profile profile : profiles) {
            for (int start : profile.starts()) {
                SortedSet<String> taken = new TreeSet<>(profile.engines());
                starts.subSet(start, Math.max(start, start + profile.size()))
                        .forEach(slice -> taken.add("slice-" + slice));
                unitsBySlot.put(new Slot(profile.name(), start), taken);
                units.addAll(taken);
            }
        }
        if (units.isEmpty()) {
            units.add(UNDIVIDED);
        }
        unitsBySlot.forEach((slot, taken) -> {
            var mask = new BitSet();
            taken.forEach(unit -> mask.set(units.headSet(unit).size()));
            masks.put(slot, mask);
        });
        slices = profiles.stream()
                .flatMapToInt(profile -> profile.starts().stream().mapToInt(start -> start + profile.size()))
                .max()
                .orElse(0);
    }

    /** Shared among GPUs with the same profiles, since one is needed far more often than a new model appears. */
    @SuppressWarnings("ReferenceEquality") // Capabilities hold the very list, so the usual search compares no profile.
    static Geometry of(List<Profile> profiles) {
        for (Geometry kept : KEPT) {
            if (kept.profiles == profiles) {
                return kept;
            }
        }
        return KEPT.stream()
                .filter(kept -> kept.profiles.equals(profiles))
                .findFirst()
                .orElseGet(() -> keep(new Geometry(profiles)));
    }

    private static Geometry keep(Geometry geometry) {
        if (KEPT.size() > MOST_KEPT) {
            KEPT.clear();
        }
        KEPT.add(geometry);
        return geometry;
    }

    List<Profile> profiles() {
        return profiles;
    }

    /** How many memory slices the GPU has; none if it cannot be partitioned. */
    public int slices() {
        return slices;
    }

    public boolean has(Slot slot) {
        return unitsBySlot.containsKey(slot);
    }

    /** The units that a slot takes. The whole GPU ({@code null}) takes all, and so does a slot of unknown extent. */
    public Set<String> units(@Nullable Slot slot) {
        return Collections.unmodifiableSet(slot == null ? units : unitsBySlot.getOrDefault(slot, units));
    }

    /** Whether two devices, of which at least one is on this GPU, take the same hardware. */
    public boolean overlap(DeviceId first, DeviceId second) {
        if (!first.card().equals(second.card())) {
            return false;
        }
        BitSet one = masks.get(first.slot());
        BitSet other = masks.get(second.slot());
        return one == null || other == null || one.intersects(other);
    }
}
