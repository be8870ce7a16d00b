package io.kerf.adapter.nvidia.layout;

import io.kerf.api.device.Profile;
import io.kerf.api.device.ProfileName.Variant;
import io.kerf.api.layout.GpuLayout;
import io.kerf.api.layout.Layout;
import io.kerf.api.layout.LayoutRule;
import io.kerf.api.layout.PciModel;
import io.kerf.api.layout.PlacementSolver;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/** Works out the presets from what the GPUs can do. On a node of several models, each covers those that it fits. */
public final class Presets {
    /** By a GPU's compute slices, how many partitions of each size all-balanced has. */
    private static final Map<Integer, Map<Integer, Integer>> BALANCED =
            Map.of(7, Map.of(1, 2, 2, 1, 3, 1), 4, Map.of(1, 2, 2, 1));

    private Presets() {}

    public static List<Layout> of(Map<PciModel, List<Profile>> models) {
        Map<String, List<LayoutRule>> presets = new TreeMap<>();
        presets.put("all-disabled", List.of(new LayoutRule(List.of(), List.of(), GpuLayout.WHOLE, 0)));
        Map<PciModel, List<Profile>> byId = new TreeMap<>(Comparator.comparing(PciModel::device));
        models.forEach((model, profiles) -> byId.put(model.inAnySubsystem(), profiles));
        byId.forEach((model, profiles) -> {
            List<PciModel> filter = byId.size() == 1 ? List.of() : List.of(model);
            shapes(profiles)
                    .forEach((name, shape) -> presets.computeIfAbsent(name, _ -> new ArrayList<>())
                            .add(new LayoutRule(List.of(), filter, shape, 0)));
        });
        return presets.entrySet().stream()
                .map(preset -> new Layout(preset.getKey(), preset.getValue()))
                .toList();
    }

    private static Map<String, GpuLayout> shapes(List<Profile> profiles) {
        Map<String, GpuLayout> shapes = new HashMap<>();
        if (!profiles.isEmpty()) {
            var packing = new PlacementSolver(profiles);
            shapes.put("all-enabled", GpuLayout.of(Map.of()));
            balanced(profiles, packing).ifPresent(shape -> shapes.put("all-balanced", shape));
            for (Profile profile : profiles) {
                String name = profile.name().toString();
                // A label's value cannot hold a plus.
                shapes.put("all-" + name.replace('+', '.'), GpuLayout.of(Map.of(name, packing.most(profile))));
            }
        }
        return shapes;
    }

    /** Of the plain profiles of each size it takes the one that fits most often. */
    private static Optional<GpuLayout> balanced(List<Profile> profiles, PlacementSolver packing) {
        int slices = profiles.stream()
                .mapToInt(profile -> profile.name().computeSlices())
                .max()
                .orElse(0);
        Map<Integer, Integer> sizes = BALANCED.getOrDefault(slices, Map.of());
        Map<String, Integer> counts = new HashMap<>();
        sizes.forEach((size, count) -> profiles.stream()
                .filter(profile ->
                        profile.name().computeSlices() == size && profile.name().variant() == Variant.PLAIN)
                .max(Comparator.comparingInt(packing::most))
                .ifPresent(profile -> counts.put(profile.name().toString(), count)));
        return counts.isEmpty() || counts.size() < sizes.size() ? Optional.empty() : Optional.of(GpuLayout.of(counts));
    }
}
