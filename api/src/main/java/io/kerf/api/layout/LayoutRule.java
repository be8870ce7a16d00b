package io.kerf.api.layout;

import java.util.List;

/**
 * The shape that a layout gives to some of a node's GPUs.
 *
 * @param indexes among the vendor's GPUs in the order of their PCI addresses; empty for all
 * @param models empty for any
 * @param line where a file states the rule; 0 if none does
 */
public record LayoutRule(List<Integer> indexes, List<PciModel> models, GpuLayout shape, int line) {
    public LayoutRule {
        indexes = List.copyOf(indexes);
        models = List.copyOf(models);
    }

    boolean covers(int index, PciModel model) {
        return (indexes.isEmpty() || indexes.contains(index))
                && (models.isEmpty() || models.stream().anyMatch(filter -> filter.includes(model)));
    }
}
