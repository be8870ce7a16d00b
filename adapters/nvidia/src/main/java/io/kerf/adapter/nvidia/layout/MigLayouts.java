package io.kerf.adapter.nvidia.layout;

import io.kerf.api.DnsNames;
import io.kerf.api.adapter.LayoutScheme;
import io.kerf.api.device.Profile;
import io.kerf.api.layout.Layout;
import io.kerf.api.layout.LayoutPresets;
import io.kerf.api.layout.PciModel;
import io.kerf.api.yaml.InvalidFileException;
import io.kerf.api.yaml.Yaml;
import java.util.List;
import java.util.Map;

/** Layouts under the names that NVIDIA's MIG manager gives them. */
public final class MigLayouts implements LayoutScheme {
    @Override
    public String requestLabel() {
        return "nvidia.com/mig.config";
    }

    @Override
    public LayoutPresets presets(String node, Map<PciModel, List<Profile>> models) {
        List<Layout> layouts = Presets.of(models);
        return new LayoutPresets(
                layouts,
                MigPartedFile.write(layouts),
                Map.of(
                        "app.kubernetes.io/component",
                        "nvidia-mig-manager",
                        "nvidia.com/node-name",
                        DnsNames.labelValue(node)));
    }

    @Override
    public List<Profile> knownProfiles(PciModel model) {
        return KnownProfiles.of(model);
    }

    @Override
    public List<Layout> read(String text) throws InvalidFileException {
        return MigPartedFile.read(Yaml.read(text));
    }
}
