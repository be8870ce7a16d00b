package io.kerf.controller.cache;

import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.informers.SharedIndexInformer;
import io.kerf.api.Names;
import io.kerf.controller.snapshot.Gpu;
import io.kerf.controller.snapshot.UnavailableReason;
import io.kerf.kube.runtime.Informers;
import io.kerf.kube.v1alpha1.PhysicalGPU;
import io.kerf.kube.v1alpha1.PhysicalGPUStatus;
import java.util.Comparator;
import java.util.HashMap;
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
                Map.of(BY_POOL, card -> node(card).stream().map(Names::pool).toList()));
    }

    /** Returns once every GPU is known. */
    public void start() {
        informer.run();
    }

    public List<Gpu> all() {
        return described(informer.getStore().list());
    }

    /** In the order of their PCI addresses. */
    public List<Gpu> on(String node) {
        return described(informer.getIndexer().byIndex(BY_POOL, Names.pool(node)));
    }

    /** As the node wrote them. */
    public List<PhysicalGPUStatus> statusesOn(String node) {
        return informer.getIndexer().byIndex(BY_POOL, Names.pool(node)).stream()
                .map(PhysicalGPU::getStatus)
                .toList();
    }

    /** What keeps each of a node's GPUs out of service, by the GPU's name. It covers those not yet described. */
    public Map<String, UnavailableReason> outagesOn(String node) {
        Map<String, UnavailableReason> outages = new HashMap<>();
        for (PhysicalGPU card : informer.getIndexer().byIndex(BY_POOL, Names.pool(node))) {
            UnavailableReason.of(card)
                    .ifPresent(outage -> outages.put(card.getMetadata().getName(), outage));
        }
        return outages;
    }

    public Set<String> nodes() {
        return informer.getStore().list().stream()
                .flatMap(card -> node(card).stream())
                .collect(Collectors.toSet());
    }

    public Optional<String> nodeOf(String pool) {
        return informer.getIndexer().byIndex(BY_POOL, pool).stream()
                .flatMap(card -> node(card).stream())
                .findAny();
    }

    /** Names the node of every GPU that changes in any way. */
    public void onChange(Consumer<String> listener) {
        Informers.onChange(informer, card -> node(card).forEach(listener));
    }

    /** Tells when a GPU comes, goes or becomes another, but not when it is merely taken or released. */
    public void onInventoryChange(Runnable listener) {
        Informers.onChange(informer, GpuCache::inventory, _ -> listener.run());
    }

    private static Optional<List<Object>> inventory(PhysicalGPU card) {
        return Gpu.of(card)
                .map(gpu ->
                        List.of(gpu.labels(), gpu.capabilities(), gpu.state().fixedPartitions()));
    }

    private static List<String> node(PhysicalGPU card) {
        return card.getStatus() == null
                ? List.of()
                : List.of(card.getStatus().nodeInfo().nodeName());
    }

    private static List<Gpu> described(List<PhysicalGPU> cards) {
        return cards.stream()
                .flatMap(card -> Gpu.of(card).stream())
                .sorted(Comparator.comparing(Gpu::address))
                .toList();
    }
}
