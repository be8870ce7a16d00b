package io.kerf.node.layout;

import io.fabric8.kubernetes.api.model.ConfigMap;
import io.fabric8.kubernetes.api.model.ConfigMapBuilder;
import io.fabric8.kubernetes.api.model.OwnerReference;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.kerf.api.DnsNames;
import io.kerf.api.Names;
import io.kerf.api.adapter.AdapterException;
import io.kerf.api.device.Profile;
import io.kerf.api.layout.LayoutPresets;
import io.kerf.api.layout.PciModel;
import io.kerf.node.time.Deadline;
import java.time.Duration;
import java.util.List;
import java.util.Map;

/** Shows the node's presets in a ConfigMap of its own. Nothing reads it back. Used by one thread. */
final class PresetsConfigMap {
    /** How soon one that was edited or deleted is put right. */
    private static final Duration RECHECK = Duration.ofMinutes(5);

    private final KubernetesClient client;
    private final LayoutSettings settings;
    private Map<PciModel, List<Profile>> shown = Map.of();
    private Deadline recheck = Deadline.after(RECHECK);

    PresetsConfigMap(KubernetesClient client, LayoutSettings settings) {
        this.client = client;
        this.settings = settings;
    }

    void publish(OwnerReference node, Map<PciModel, List<Profile>> models) throws AdapterException {
        if (models.values().stream().allMatch(List::isEmpty) || (models.equals(shown) && !recheck.hasPassed())) {
            return;
        }
        LayoutPresets presets = settings.scheme().presets(node.getName(), models);
        if (!presets.file().isEmpty()) {
            write(node, presets);
        }
        shown = models;
        recheck = Deadline.after(RECHECK);
    }

    private void write(OwnerReference node, LayoutPresets presets) {
        ConfigMap wanted = new ConfigMapBuilder()
                .withNewMetadata()
                .withNamespace(settings.namespace())
                .withName(settings.qualified(node.getName() + "-mig-config"))
                .addToLabels(presets.labels())
                .addToLabels(Names.NODE_LABEL, DnsNames.labelValue(node.getName()))
                .withOwnerReferences(node)
                .endMetadata()
                .addToData(LayoutConfigMap.KEY, presets.file())
                .build();
        ConfigMap stored = client.resource(wanted).get();
        if (stored == null) {
            client.resource(wanted).create();
        } else if (!stored.getData().equals(wanted.getData())) {
            wanted.getMetadata().setResourceVersion(stored.getMetadata().getResourceVersion());
            client.resource(wanted).update();
        }
    }
}
