package io.kerf.controller.cache;

import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.resource.v1.DeviceRequestAllocationResult;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.informers.SharedIndexInformer;
import io.fabric8.kubernetes.client.informers.cache.Cache;
import io.kerf.api.Names;
import io.kerf.controller.snapshot.AllocatedClaim;
import io.kerf.kube.resource.Claim;
import io.kerf.kube.runtime.Informers;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** The claims of the cluster, kept current by a watch. */
public final class ClaimCache {
    private static final String BY_POOL = "pool";

    private final SharedIndexInformer<Claim> informer;

    public ClaimCache(KubernetesClient client) {

        informer = Informers.of(client.resources(Claim.class).inAnyNamespace(), Claim::dropUnusedConfigs);
        informer.addIndexers(Map.of(BY_POOL, ClaimCache::pools));
    }

    /** Returns once every claim is known. */
    public void start() {
        informer.run();
    }

    /** Names the pool of every allocated claim that changes in any way. */
    void onChange(Consumer<String> listener) {
        Informers.onChange(informer, claim -> pools(claim).forEach(listener));
    }

    /** Tells when a claim comes or goes, or gains or loses its allocation. */
    public void onAllocationChange(Runnable listener) {
        Informers.onChange(informer, Claim::isAllocated, _ -> listener.run());
    }

    /** Names each claim that comes or goes, as {@code NAMESPACE/NAME}. */
    public void onPresenceChange(Consumer<String> listener) {
        Informers.onChange(
                informer,
                claim -> claim.getMetadata().getUid(),
                claim -> listener.accept(Cache.metaNamespaceKeyFunc(claim)));
    }

    /** Hands over each claim that comes or goes, and both versions of one that changes. */
    public void onAnyChange(Consumer<Claim> listener) {
        Informers.onChange(informer, listener);
    }

    public List<Claim> in(String namespace) {
        return informer.getIndexer().byIndex(Cache.NAMESPACE_INDEX, namespace);
    }

    public Optional<Claim> named(String namespace, String name) {
        return Optional.ofNullable(informer.getStore().getByKey(Cache.namespaceKeyFunc(namespace, name)));
    }

    /** Those that hold Kerf's devices on a node, the oldest first. */
    List<AllocatedClaim> on(String node) {
        return informer.getIndexer().byIndex(BY_POOL, Names.pool(node)).stream()
                .map(AllocatedClaim::of)
                .sorted(AllocatedClaim.OLDEST_FIRST)
                .toList();
    }

    /** Asks the API server for the pods that a claim is reserved for. */
    public static List<Pod> podsOf(KubernetesClient client, Claim claim) {
        return claim.consumers().stream()
                .filter(consumer -> consumer.getResource().equals("pods"))
                .flatMap(consumer -> Stream.ofNullable(client.pods()
                                .inNamespace(claim.getMetadata().getNamespace())
                                .withName(consumer.getName())
                                .get())
                        .filter(pod -> pod.getMetadata().getUid().equals(consumer.getUid())))
                .toList();
    }

    private static List<String> pools(Claim claim) {
        return claim.results().stream()
                .map(DeviceRequestAllocationResult::getPool)
                .distinct()
                .toList();
    }
}
