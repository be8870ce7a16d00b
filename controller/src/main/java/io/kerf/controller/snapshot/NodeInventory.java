package io.kerf.controller.snapshot;

import io.kerf.kube.v1alpha1.ConditionReason;
import io.kerf.kube.v1alpha1.Conditions;
import io.kerf.kube.v1alpha1.PhysicalGPU;
import io.kerf.kube.v1alpha1.PhysicalGPUStatus;
import io.kerf.kube.v1alpha1.PhysicalGPUStatus.Holder;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * What a node's PhysicalGPUs say.
 *
 * @param gpus those that Kerf serves and that the node has described, in the order of their PCI addresses
 * @param outages what keeps each GPU out of service, by its name; it covers those that are not described
 */
public record NodeInventory(List<Gpu> gpus, Map<String, UnavailableReason> outages, List<LayoutChange> layoutChanges) {
    /** A GPU that must be rid of its holders before the node can give it a new layout. */
    public record LayoutChange(String message, List<Holder> holders) {}

    public static NodeInventory of(List<PhysicalGPU> objects) {
        List<Gpu> gpus = new ArrayList<>();
        Map<String, UnavailableReason> outages = new HashMap<>();
        List<LayoutChange> layoutChanges = new ArrayList<>();
        for (PhysicalGPU object : objects) {
            Gpu.of(object).ifPresent(gpus::add);
            UnavailableReason.of(object)
                    .ifPresent(reason -> outages.put(object.getMetadata().getName(), reason));
            PhysicalGPUStatus status = object.getStatus();
            Conditions.find(status.conditions(), PhysicalGPUStatus.DRIVER_READY)
                    .filter(condition -> ConditionReason.parse(condition.getReason()) == ConditionReason.LAYOUT_CHANGING
                            && !status.holders().isEmpty())
                    .ifPresent(
                            condition -> layoutChanges.add(new LayoutChange(condition.getMessage(), status.holders())));
        }
        gpus.sort(Comparator.comparing(Gpu::address));
        return new NodeInventory(List.copyOf(gpus), Map.copyOf(outages), List.copyOf(layoutChanges));
    }

    public NodeInventory with(StaleResourceNames names) {
        return new NodeInventory(gpus.stream().map(gpu -> gpu.with(names)).toList(), outages, layoutChanges);
    }

    public NodeInventory under(TaintRules rules) {
        return new NodeInventory(gpus.stream().map(gpu -> gpu.under(rules)).toList(), outages, layoutChanges);
    }

    public boolean isEmpty() {
        return gpus.isEmpty() && outages.isEmpty();
    }
}
