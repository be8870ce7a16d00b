package io.kerf.api.adapter;

import io.kerf.api.device.PciAddress;
import io.kerf.api.plugin.PluginGpu;
import java.util.List;
import java.util.Map;

/**
 * The Node labels by which a vendor's users choose nodes. It only computes, so the same arguments give the same answer.
 * It throws an AdapterException only if the adapter is away, or breaks the contract.
 */
public interface LabelScheme {
    /**
     * The labels of a node with at least one GPU.
     *
     * @param gpus in the order of their addresses
     * @param details what {@code Adapter.labelDetails} returned, for the GPUs that have answered
     */
    Map<String, String> labels(List<PluginGpu> gpus, Map<PciAddress, Map<String, String>> details)
            throws AdapterException;
}
