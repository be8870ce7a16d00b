package io.kerf.adapter.nvidia;

import io.kerf.adapter.nvidia.layout.KnownProfiles;
import io.kerf.adapter.nvidia.layout.MigPartedFile;
import io.kerf.adapter.nvidia.layout.Presets;
import io.kerf.api.DnsNames;
import io.kerf.api.adapter.AdapterException;
import io.kerf.api.adapter.Vendor;
import io.kerf.api.device.PciAddress;
import io.kerf.api.device.Profile;
import io.kerf.api.layout.Layout;
import io.kerf.api.layout.LayoutScheme;
import io.kerf.api.layout.PciModel;
import io.kerf.api.yaml.InvalidFileException;
import io.kerf.api.yaml.Value;
import io.kerf.nvml.Gpu;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Layouts under the names that NVIDIA's MIG manager gives them. */
final class MigLayouts implements LayoutScheme {
    private final Driver driver;
    private final KnownCards cards;

    MigLayouts(Driver driver, KnownCards cards) {
        this.cards = cards;
        this.driver = driver;
    }

    @Override
    public Vendor vendor() {
        return Nvidia.VENDOR;
    }

    @Override
    public String requestLabel() {
        return "nvidia.com/mig.config";
    }

    @Override
    public String presetsName(String node) {
        return node + "-mig-config";
    }

    @Override
    public Map<String, String> presetsLabels(String node) {
        return Map.of(
                "app.kubernetes.io/component", "nvidia-mig-manager", "nvidia.com/node-name", DnsNames.labelValue(node));
    }

    @Override
    public List<Layout> presets(Map<PciModel, List<Profile>> models) {
        return Presets.of(models);
    }

    @Override
    public List<Profile> knownProfiles(PciModel model) {
        return KnownProfiles.of(model);
    }

    @Override
    public List<Layout> read(Value file) throws InvalidFileException {
        return MigPartedFile.read(file);
    }

    @Override
    public String write(List<Layout> layouts) {
        return MigPartedFile.write(layouts);
    }

    @Override
    public boolean switchesAtBoot(PciAddress card) throws AdapterException {
        return driver.attempt("inspect " + card, nvml -> {
            CardFacts facts = cards.facts(card, KnownCards.gpu(nvml, card));
            return facts.canRepartition() && facts.switchesByReset();
        });
    }

    @Override
    public void setModeAtBoot(PciAddress card, boolean partitioned) throws AdapterException {
        driver.<@Nullable Void>attemptWithDaemons(
                "%s MIG mode on %s at the next boot".formatted(partitioned ? "enable" : "disable", card), nvml -> {
                    Gpu gpu = KnownCards.gpu(nvml, card);
                    cards.migSwitch(card, gpu).setAtBoot(partitioned);
                    return null;
                });
    }
}
