package io.kerf.api.adapter;

import io.kerf.api.device.Profile;
import io.kerf.api.layout.Layout;
import io.kerf.api.layout.LayoutPresets;
import io.kerf.api.layout.PciModel;
import io.kerf.api.yaml.InvalidFileException;
import java.util.List;
import java.util.Map;

/**
 * What a vendor's users know layouts by: a label, presets and a file format. Its methods only compute, so the same
 * arguments give the same answer. They throw an AdapterException only if the adapter is away, or breaks the contract.
 */
public interface LayoutScheme {
    /** The Node label that names the wanted layout. Those of the answer follow from it. */
    String requestLabel();

    /**
     * The layouts that need no file.
     *
     * @param models those of the node's GPUs; one that cannot be partitioned has no profiles. With none, the only preset
     *     is the one that leaves every GPU whole
     */
    LayoutPresets presets(String node, Map<PciModel, List<Profile>> models) throws AdapterException;

    /** For a driver that lists profiles only in the partitioned mode. Empty for a model that is not known. */
    default List<Profile> knownProfiles(PciModel model) throws AdapterException {
        return List.of();
    }

    /** Reads an administrator's file of layouts. */
    List<Layout> read(String text) throws InvalidFileException, AdapterException;
}
