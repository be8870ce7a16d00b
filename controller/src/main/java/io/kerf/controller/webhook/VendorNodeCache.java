package io.kerf.controller.webhook;

import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.NodeBuilder;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.informers.SharedIndexInformer;
import io.kerf.api.Names;
import io.kerf.controller.admission.pod.PodSummary;
import io.kerf.controller.admission.pod.VendorRoute;
import io.kerf.controller.cache.GpuCache;
import io.kerf.controller.gpuclass.Catalog;
import io.kerf.controller.gpuclass.VendorNames;
import io.kerf.controller.snapshot.Gpu;
import io.kerf.kube.runtime.Informers;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/** Watches which nodes serve the vendors' names by a device plugin, and which are left to Kerf. */
final class VendorNodeCache {
    private final GpuCache fleet;
    private final List<VendorNames> vendors;
    private final SharedIndexInformer<Node> informer;

    VendorNodeCache(KubernetesClient client, GpuCache fleet, List<VendorNames> vendors) {
        this.fleet = fleet;
        this.vendors = vendors;
        informer = Informers.of(client.nodes(), this::reduce);
    }

    void start() {
        if (!vendors.isEmpty()) {
            informer.run();
        }
    }

    void onChange(Runnable listener) {
        Informers.onChange(
                informer,
                node -> List.of(node.getMetadata().getLabels(), node.getSpec(), node.getStatus()),
                _ -> listener.run());
        fleet.onInventoryChange(listener);
    }

    /** One for each vendor whose names Kerf serves now. */
    List<VendorRoute> routes(Catalog catalog) {
        return catalog.vendorNames().stream()
                .map(names -> route(catalog, names))
                .toList();
    }

    VendorRoute route(Catalog catalog, VendorNames names) {
        // Only the GPUs that Kerf serves make it take notice of a single name.
        Set<String> withGpus = fleet.objectsOf(names.vendor()).stream()
                .filter(object -> object.getStatus() != null
                        && (!names.isSingle() || Gpu.of(object).isPresent()))
                .map(object -> object.getStatus().nodeInfo().nodeName())
                .collect(Collectors.toSet());
        return VendorRoute.of(catalog, names, informer.getStore().list(), withGpus, fleet::on);
    }

    /** Whether the resource is a vendor's name, and the pod keeps off the nodes on which Kerf has that vendor's GPUs. */
    boolean avoidsKerf(Catalog catalog, String resource, PodSummary pod) {
        return catalog.vendorNamesWith(resource)
                .filter(names -> route(catalog, names).avoidsKerf(pod))
                .isPresent();
    }

    /** Whether a device plugin has the resource on any node. */
    boolean hasPlugin(String resource) {
        return informer.getStore().list().stream()
                .anyMatch(node -> node.getStatus().getCapacity().containsKey(resource)
                        && vendors.stream()
                                .anyMatch(names ->
                                        names.covers(resource) && VendorRoute.runsPlugin(node, names, fleet::on)));
    }

    // Kubernetes' own taints pass, as does that of a GPUHold, and do not say whom a node is for.
    private Node reduce(Node node) {
        Node lean = new NodeBuilder()
                .withMetadata(node.getMetadata())
                .withSpec(node.getSpec())
                .withNewStatus()
                .endStatus()
                .build();
        lean.getMetadata().getAnnotations().clear();
        lean.getSpec()
                .getTaints()
                .removeIf(taint -> taint.getKey().startsWith("node.kubernetes.io/")
                        || taint.getKey().equals(Names.HOLD_TAINT));
        if (node.getStatus() != null) {
            node.getStatus().getCapacity().forEach((resource, amount) -> {
                if (vendors.stream().anyMatch(names -> names.covers(resource))) {
                    lean.getStatus().getCapacity().put(resource, amount);
                }
            });
        }
        return lean;
    }
}
