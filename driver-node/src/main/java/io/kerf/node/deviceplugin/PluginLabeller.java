package io.kerf.node.deviceplugin;

import io.fabric8.kubernetes.api.model.Node;
import io.kerf.api.adapter.AdapterException;
import io.kerf.api.adapter.DevicePluginScheme;
import io.kerf.api.plugin.PluginGpu;
import io.kerf.api.plugin.PluginNames;
import io.kerf.node.deviceplugin.config.SharingGroup;
import io.kerf.node.labels.NodeLabeller;
import io.kerf.node.state.ServedGpu;
import io.kerf.node.state.ServedGpus;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Adds to the vendor's labels what follows from the node's sharing group. */
record PluginLabeller(
        NodeLabeller labeller, ServedGpus served, DevicePluginScheme scheme, Optional<String> layoutLabel) {
    /** The node's labels with the GPUs named as under no policy, so that joining a group cannot undo the match. */
    Map<String, String> unshared(Node node) throws AdapterException {
        Map<String, String> labels = new HashMap<>(node.getMetadata().getLabels());
        List<PluginGpu> described = ServedGpu.gpus(served.all());
        if (!described.isEmpty()) {
            labels.putAll(scheme.labels(described, Map.of(), null));
        }
        return labels;
    }

    /** Without a group, only the GPUs are described. */
    void run(Optional<SharingGroup> found) throws AdapterException {
        if (found.isEmpty()) {
            labeller.describe((gpus, details) -> scheme.labels(gpus, details, null));
            return;
        }
        SharingGroup group = found.get();
        labeller.enforce((gpus, details) -> {
            Map<String, String> wanted = new HashMap<>(scheme.labels(gpus, details, group.policy()));
            wanted.put(PluginNames.GROUP_LABEL, group.label());
            found.map(SharingGroup::layout)
                    .ifPresent(layout -> layoutLabel.ifPresent(key -> wanted.put(key, layout.name())));
            return wanted;
        });
    }

    boolean isSettled() {
        return labeller.isSettled();
    }
}
