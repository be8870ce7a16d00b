package io.kerf.api.adapter;

import io.kerf.api.device.PciAddress;
import io.kerf.api.plugin.MigStrategy;
import io.kerf.api.plugin.PluginGpu;
import io.kerf.api.plugin.PluginOffers;
import io.kerf.api.plugin.PluginPolicy;
import io.kerf.api.yaml.InvalidFileException;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The names that a vendor's users already have in their manifests. Its methods only compute, so the same arguments give
 * the same answer. They throw an AdapterException only if the adapter is away, or breaks the contract. GPUs come in the
 * order of their addresses.
 */
public interface DevicePluginScheme {
    /** Among a GPU's label details, this key says that some are missing, and that asking again may give them. */
    String INCOMPLETE = "incomplete";

    /** The node label that picks one of several config files. Every resource name and label is in the same domain. */
    String configLabel();

    /** How the sockets of other device plugins for these GPUs begin. */
    List<String> rivalSockets();

    /**
     * Reads the config file of the vendor's own plugin.
     *
     * @param otherwise for a file that does not say
     * @param notes told of each setting that is accepted but has no effect
     */
    PluginPolicy readConfig(String text, MigStrategy otherwise, Consumer<String> notes)
            throws InvalidFileException, AdapterException;

    PluginOffers offers(List<PluginGpu> gpus, PluginPolicy policy) throws AdapterException;

    /**
     * The labels of a node with at least one GPU.
     *
     * @param details what {@code Adapter.labelDetails} returned, for the GPUs that have answered
     * @param policy absent for only those labels that describe the GPUs
     */
    Map<String, String> labels(
            List<PluginGpu> gpus, Map<PciAddress, Map<String, String>> details, @Nullable PluginPolicy policy)
            throws AdapterException;
}
