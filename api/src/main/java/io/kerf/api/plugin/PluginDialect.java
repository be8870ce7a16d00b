package io.kerf.api.plugin;

import io.kerf.api.adapter.AdapterException;
import io.kerf.api.device.PciAddress;
import io.kerf.api.yaml.InvalidFileException;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The names that a vendor's users already have in their manifests. It runs in the node's process, and only
 * {@link #details} may do more than compute. GPUs come in the order of their addresses.
 */
public interface PluginDialect {
    /** Among a GPU's {@link #details}, this key says that some are missing, and that asking again may give them. */
    String INCOMPLETE = "incomplete";

    /** That of the adapter which serves the GPUs. */
    String vendor();

    /** The node label that picks one of several config files. */
    String configLabel();

    /** The node label that asks for a layout. */
    String layoutLabel();

    /** How the sockets of other device plugins for these GPUs begin. */
    List<String> rivalSockets();

    /**
     * Reads the config file of the vendor's own plugin.
     *
     * @param otherwise for a file that does not say
     * @param notes told of each setting that is accepted but has no effect
     */
    PluginPolicy readConfig(String text, MigStrategy otherwise, Consumer<String> notes) throws InvalidFileException;

    Lineup lineup(List<PluginCard> cards, PluginPolicy policy);

    /** What the labels need of a GPU besides its PhysicalGPU, in the dialect's own words. Called under its lock. */
    Map<String, String> details(PciAddress card) throws AdapterException;

    /**
     * The labels of a node with at least one GPU.
     *
     * @param details by GPU, of those that have answered
     * @param policy absent for only those labels that describe the GPUs
     */
    Map<String, String> labels(
            List<PluginCard> cards, Map<PciAddress, Map<String, String>> details, @Nullable PluginPolicy policy);
}
