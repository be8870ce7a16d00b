package io.kerf.api.layout;

import java.util.List;
import java.util.Optional;

/**
 * A named way to cut the GPUs of a node.
 *
 * @param rules empty for a layout that is only referred to by name
 */
public record Layout(String name, List<LayoutRule> rules) {
    public Layout {
        rules = List.copyOf(rules);
    }

    public static Layout named(String name) {
        return new Layout(name, List.of());
    }

    /** A later rule beats an earlier one. A GPU that has none is left alone. */
    public Optional<LayoutRule> ruleFor(int index, PciModel model) {
        return rules.reversed().stream()
                .filter(rule -> rule.covers(index, model))
                .findFirst();
    }

    /** What the layout means for a GPU that cannot be partitioned: a rule for all GPUs leaves it whole. */
    public Layout withoutPartitionsForAll() {
        return new Layout(
                name,
                rules.stream()
                        .map(rule -> rule.indexes().isEmpty()
                                ? new LayoutRule(List.of(), rule.models(), GpuLayout.WHOLE, rule.line())
                                : rule)
                        .toList());
    }
}
