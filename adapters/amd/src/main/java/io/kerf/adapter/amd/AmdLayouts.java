package io.kerf.adapter.amd;

import io.kerf.api.adapter.LayoutScheme;
import io.kerf.api.device.Profile;
import io.kerf.api.layout.GpuLayout;
import io.kerf.api.layout.Layout;
import io.kerf.api.layout.LayoutPresets;
import io.kerf.api.layout.LayoutRule;
import io.kerf.api.layout.PciModel;
import io.kerf.api.yaml.InvalidFileException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;

/** The compute partition modes, as layouts of the same names. */
final class AmdLayouts implements LayoutScheme {
    @Override
    public String requestLabel() {
        return "gpu.deckhouse.io/amd-compute-partition";
    }

    @Override
    public LayoutPresets presets(String node, Map<PciModel, List<Profile>> models) {
        Map<ComputePartitionMode, List<LayoutRule>> rules = new EnumMap<>(ComputePartitionMode.class);
        rules.put(ComputePartitionMode.SPX, List.of(new LayoutRule(List.of(), List.of(), GpuLayout.WHOLE, 0)));
        for (PciModel model : models.keySet().stream()
                .sorted(Comparator.comparing(PciModel::device).thenComparing(PciModel::subsystem))
                .toList()) {
            for (Profile profile : models.getOrDefault(model, List.of())) {
                GpuLayout shape = GpuLayout.of(
                        Map.of(profile.name().toString(), profile.starts().size()));
                rules.computeIfAbsent(ComputePartitionMode.of(profile), _ -> new ArrayList<>())
                        .add(new LayoutRule(List.of(), List.of(model), shape, 0));
            }
        }
        List<Layout> layouts = rules.entrySet().stream()
                .map(mode -> new Layout(mode.getKey().lowerCase(), mode.getValue()))
                .toList();
        return new LayoutPresets(layouts, "", Map.of());
    }

    @Override
    public List<Layout> read(String text) throws InvalidFileException {
        throw new InvalidFileException("AMD GPUs have no file of layouts; name a compute partition mode in the label");
    }
}
