package io.kerf.node.layout;

import static java.util.stream.Collectors.joining;

import io.kerf.api.DnsNames;
import io.kerf.api.layout.GpuLayout;
import io.kerf.api.layout.Layout;
import io.kerf.api.layout.LayoutRule;
import io.kerf.api.layout.PciModel;

/**
 * Tells whether an administrator has edited a layout, which permits evictions. The checkpoint stores the digest, so the
 * text that is hashed must never change. It leaves the lines out, which any comment moves.
 */
final class LayoutDigest {
    private LayoutDigest() {}

    static String of(Layout layout) {
        return DnsNames.digest(layout.rules().stream().map(LayoutDigest::text).collect(joining("\n")));
    }

    private static String text(LayoutRule rule) {
        return "[%s] [%s] %s"
                .formatted(
                        rule.indexes().stream().map(String::valueOf).collect(joining(", ")),
                        rule.models().stream().map(LayoutDigest::text).collect(joining(", ")),
                        text(rule.shape()));
    }

    private static String text(PciModel model) {
        return "PciModel[vendor=%s, device=%s, subsystem=%s]"
                .formatted(model.vendor(), model.device(), model.subsystem());
    }

    private static String text(GpuLayout layout) {
        if (layout.counts().isEmpty()) {
            return layout.partitioned() ? "partitioned, with no partitions" : "whole";
        }
        return layout.counts().entrySet().stream()
                .map(count -> count.getValue() + " x " + count.getKey())
                .collect(joining(" + "));
    }
}
