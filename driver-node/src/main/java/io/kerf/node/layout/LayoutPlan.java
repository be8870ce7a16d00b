package io.kerf.node.layout;

import java.util.List;

/** What a request comes to. */
sealed interface LayoutPlan {
    record Refused(String cause) implements LayoutPlan {}

    record Waiting(String cause) implements LayoutPlan {}

    /** With no GPUs to change, the layout is in place. */
    record Ready(ResolvedLayout layout, List<LayoutTarget> changing) implements LayoutPlan {
        /** Whether it would evict a pod or destroy a MIG device. */
        boolean isDisruptive() {
            return changing.stream()
                    .anyMatch(target ->
                            target.state() instanceof LayoutTarget.Inspected inspected && inspected.isOccupied());
        }
    }
}
