package io.kerf.controller.admission;

import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.kerf.controller.gpuclass.Catalog;
import io.kerf.controller.gpuclass.GpuResource;
import io.kerf.controller.scheduler.NodeConstraints;
import io.kerf.controller.snapshot.Gpu;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import tools.jackson.databind.JsonNode;

/**
 * Decides whether Kerf takes a pod that asks by a vendor's names, in a namespace that has not opted in. A pod without its
 * limit is lost to every device plugin, so Kerf takes only one that it must and that it knows it can run.
 *
 * @param pluginNodes those on which a device plugin has any of the names
 * @param kerfNodes the others that have GPUs
 * @param gpus finds those that Kerf serves on a node
 */
record VendorRoute(Catalog catalog, List<Node> pluginNodes, List<Node> kerfNodes, Function<String, List<Gpu>> gpus) {
    /** Kueue chooses the pod's nodes only as it lifts this. */
    private static final String KUEUE_GATE = "kueue.x-k8s.io/admission";

    boolean takes(JsonNode pod, PodSpec spec) {
        // It comes again, since another webhook has added to it.
        if (!Unswapped.of(pod, catalog, name -> !catalog.vendorNames().covers(name))
                .changes()
                .isEmpty()) {
            return true;
        }
        VendorLimits limits;
        try {
            limits = VendorLimits.of(pod, catalog);
        } catch (Refusal _) {
            // A malformed quantity is for the API server to refuse.
            return false;
        }
        if (limits.unknown()
                || limits.runNatively()
                || limits.demands().stream().anyMatch(demand -> hasRival(demand.offer()))
                || !pod.at("/spec/nodeName").asString("").isEmpty()
                || spec.getSchedulingGates().stream().anyMatch(gate -> KUEUE_GATE.equals(gate.getName()))) {
            return false;
        }
        NodeConstraints reach = NodeConstraints.of(spec, Set.of());
        return pluginNodes.stream().noneMatch(reach::includes)
                && kerfNodes.stream()
                        .filter(reach::includes)
                        .anyMatch(node -> limits.demands().stream()
                                .allMatch(demand -> demand.count() <= capacity(demand.offer(), node)));
    }

    /** As one does that selects a device plugin's pool, even while that is scaled to zero. */
    boolean avoidsKerf(PodSpec spec) {
        return !kerfNodes.isEmpty() && kerfNodes.stream().noneMatch(NodeConstraints.of(spec, Set.of())::includes);
    }

    private int capacity(GpuResource offer, Node node) {
        return catalog.capacity(offer, gpus.apply(node.getMetadata().getName()));
    }

    static boolean hasRival(GpuResource offer) {
        return offer.alias() != null && offer.alias().rival() != null;
    }
}
