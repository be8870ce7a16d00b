package io.kerf.controller.cache;

import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.informers.SharedIndexInformer;
import io.kerf.api.Names;
import io.kerf.controller.snapshot.Gpu;
import io.kerf.controller.snapshot.NodeInventory;
import io.kerf.kube.runtime.Informers;
import io.kerf.kube.v1alpha1.PhysicalGPU;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;

/** The GPUs of the cluster, kept current by a watch. */
public final class GpuCache {
    private static final String BY_POOL = "pool";

    private final SharedIndexInformer<PhysicalGPU> informer;

    public GpuCache(KubernetesClient client) {
        informer = Informers.of(client.resources(PhysicalGPU.class));
        informer.addIndexers(
                Map.of(BY_POOL, object -> node(object).stream().map(Names::pool).toList()));
    }

    /** Returns once every GPU is known. */
    public void start() {
        informer.run();
    }

    public List<Gpu> all() {
        return described(informer.getStore().list());
    }

    /** Those of a vendor, with the ones that Kerf does not serve, or that the node has not described. */
    public List<PhysicalGPU> objectsOf(String vendor) {
        return informer.getStore().list().stream()
                .filter(object -> vendor.equals(object.getMetadata().getLabels().get(Names.VENDOR_LABEL)))
                .toList();
    }

    public List<Gpu> ofVendor(String vendor) {
        return described(objectsOf(vendor));
    }

    /** In the order of their PCI addresses. */
    public List<Gpu> on(String node) {
        return inPool(Names.pool(node));
    }

    public List<Gpu> inPool(String pool) {
        return described(informer.getIndexer().byIndex(BY_POOL, pool));
    }

    /** With those that Kerf does not serve, or that the node has not described. */
    public List<PhysicalGPU> objectsOn(String node) {
        return informer.getIndexer().byIndex(BY_POOL, Names.pool(node));
    }

    NodeInventory inventoryOf(String node) {
        return NodeInventory.of(objectsOn(node));
    }

    boolean hasAnyOn(String node) {
        return nodeOf(Names.pool(node)).isPresent();
    }

    public Set<String> nodes() {
        return informer.getStore().list().stream()
                .flatMap(object -> node(object).stream())
                .collect(Collectors.toSet());
    }

    Optional<String> nodeOf(String pool) {
        return informer.getIndexer().byIndex(BY_POOL, pool).stream()
                .flatMap(object -> node(object).stream())
                .findAny();
    }

    /** Names the node of every GPU that changes in any way. */
    public void onChange(Consumer<String> listener) {
        Informers.onChange(informer, object -> node(object).forEach(listener));
    }

    /** Tells when a GPU comes, goes or becomes another, but not when it is merely taken or released. */
    public void onInventoryChange(Runnable listener) {
        Informers.onChange(informer, GpuCache::inventory, _ -> listener.run());
    }

    private static Optional<List<Object>> inventory(PhysicalGPU object) {
        return Gpu.of(object)
                .map(gpu ->
                        List.of(gpu.labels(), gpu.capabilities(), gpu.state().fixedPartitions(), gpu.lockedMode()));
    }

    private static List<String> node(PhysicalGPU object) {
        return object.getStatus() == null
                ? List.of()
                : List.of(object.getStatus().nodeInfo().nodeName());
    }

    private static List<Gpu> described(List<PhysicalGPU> gpus) {
        return gpus.stream()
                .flatMap(object -> Gpu.of(object).stream())
                .sorted(Comparator.comparing(Gpu::address))
                .toList();
    }
}
