package io.kerf.api.layout;

import io.kerf.api.device.Geometry;
import io.kerf.api.device.Profile;
import io.kerf.api.device.Slot;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/** Finds places for partitions on one GPU, without touching it. */
public final class PlacementSolver {
    private final List<Profile> profiles;
    private final Geometry geometry;

    public PlacementSolver(List<Profile> profiles) {
        this.profiles = List.copyOf(profiles);
        this.geometry = new Geometry(profiles);
    }

    public Optional<Profile> profile(String name) {
        return profiles.stream()
                .filter(profile -> profile.name().toString().equals(name))
                .findFirst();
    }

    /** Empty if there is no way. GPUs fill from the far end, so that what is left over suits the widest profiles. */
    public Optional<List<Slot>> place(GpuLayout shape) {
        List<Profile> wanted = new ArrayList<>();
        for (var count : shape.counts().entrySet()) {
            Optional<Profile> profile = profile(count.getKey());
            if (profile.isEmpty() || count.getValue() > profile.get().starts().size()) {
                return Optional.empty();
            }
            wanted.addAll(Collections.nCopies(count.getValue(), profile.get()));
        }
        wanted.sort(Comparator.comparingInt(Profile::size).reversed());
        List<Slot> placed = new ArrayList<>();
        return extend(placed, wanted)
                ? Optional.of(placed.stream()
                        .sorted(Comparator.comparingInt(Slot::start))
                        .toList())
                : Optional.empty();
    }

    /** How many partitions of this profile the GPU holds at once. */
    public int most(Profile profile) {
        List<Slot> placed = new ArrayList<>();
        for (Slot slot : slots(profile)) {
            if (isFree(slot, placed)) {
                placed.add(slot);
            }
        }
        return placed.size();
    }

    private boolean extend(List<Slot> placed, List<Profile> wanted) {
        if (placed.size() == wanted.size()) {
            return true;
        }
        for (Slot slot : slots(wanted.get(placed.size()))) {
            // Partitions of one profile are alike, so only one of their orders is tried.
            boolean inOrder = placed.isEmpty()
                    || !placed.getLast().profile().equals(slot.profile())
                    || slot.start() < placed.getLast().start();
            if (inOrder && isFree(slot, placed)) {
                placed.add(slot);
                if (extend(placed, wanted)) {
                    return true;
                }
                placed.removeLast();
            }
        }
        return false;
    }

    private boolean isFree(Slot slot, List<Slot> placed) {
        return placed.stream().allMatch(other -> Collections.disjoint(geometry.units(slot), geometry.units(other)));
    }

    private static List<Slot> slots(Profile profile) {
        return profile.starts().stream()
                .sorted(Comparator.reverseOrder())
                .map(start -> new Slot(profile.name(), start))
                .toList();
    }
}
