package io.kerf.api.layout;

import io.kerf.api.adapter.AdapterException;
import io.kerf.api.adapter.Vendor;
import io.kerf.api.device.PciAddress;
import io.kerf.api.device.Profile;
import io.kerf.api.yaml.InvalidFileException;
import io.kerf.api.yaml.Value;
import java.util.List;
import java.util.Map;

/**
 * What a vendor's users know layouts by: labels, presets and a file format. Only an adapter that runs inside kerf-node
 * can bring one. The node does the rest through that vendor's adapter.
 */
public interface LayoutScheme {
    Vendor vendor();

    /** The Node label that names the wanted layout. */
    String requestLabel();

    /** The Node label that answers it. */
    default String stateLabel() {
        return stateLabelOf(requestLabel());
    }

    static String stateLabelOf(String requestLabel) {
        return requestLabel + ".state";
    }

    /** The name of the ConfigMap that shows a node's presets. */
    String presetsName(String node);

    Map<String, String> presetsLabels(String node);

    /** The layouts that need no file, for a node with these GPUs. A model that cannot be partitioned has no profiles. */
    List<Layout> presets(Map<PciModel, List<Profile>> models);

    /** The name of the preset that leaves every GPU whole, which is the only one that needs no profile. */
    default String wholePreset() {
        return presets(Map.of()).getFirst().name();
    }

    /** For a driver that lists profiles only in the partitioned mode. Empty for a model that is not known. */
    List<Profile> knownProfiles(PciModel model);

    List<Layout> read(Value file) throws InvalidFileException;

    /** A file that {@link #read} takes. */
    String write(List<Layout> layouts);

    /** Whether the GPU can get by a reboot to a mode that it cannot switch to now. Called under the GPU's lock. */
    boolean switchesAtBoot(PciAddress card) throws AdapterException;

    /** Sets the mode that the GPU has after the next boot; its present one undoes that. Called under the GPU's lock. */
    void setModeAtBoot(PciAddress card, boolean partitioned) throws AdapterException;
}
