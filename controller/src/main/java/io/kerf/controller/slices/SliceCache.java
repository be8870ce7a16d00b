package io.kerf.controller.slices;

import io.fabric8.kubernetes.api.model.resource.v1.ResourceSlice;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.informers.SharedIndexInformer;
import io.kerf.api.Names;
import io.kerf.kube.runtime.Informers;
import io.kerf.kube.runtime.PerformsIo;
import java.time.InstantSource;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;

/** Kerf's slices as the API server has them, each reduced to its {@link SliceDigest}. */
@PerformsIo
public final class SliceCache {
    private static final String BY_NODE = "node";

    private static final long PAGE = 10;

    private final SharedIndexInformer<ReducedSlice> informer;
    private final OwnWrites written = new OwnWrites(InstantSource.system());

    public SliceCache(KubernetesClient client) {
        // A watch's events are read by their kind, and not as the informer's class.
        client.getKubernetesSerialization().registerKubernetesResource(ReducedSlice.class);
        informer = Informers.of(
                client.resources(ReducedSlice.class).withField("spec.driver", Names.DRIVER),
                PAGE,
                UnaryOperator.identity());
        informer.addIndexers(Map.of(BY_NODE, SliceCache::node));
    }

    public void start() {
        informer.run();
    }

    /** Those whose GPUs the scheduler can cut now. */
    public Set<String> nodesWithCounters() {
        return informer.getStore().list().stream()
                .filter(slice -> Partitioning.countedIn(slice).findAny().isPresent())
                .flatMap(slice -> node(slice).stream())
                .collect(Collectors.toSet());
    }

    void onChange(Consumer<String> listener) {
        Informers.onChange(informer, slice -> node(slice).forEach(listener));
    }

    void onTemplateChange(Runnable listener) {
        Informers.onChange(informer, slice -> {
            if (isTemplate(slice)) {
                listener.run();
            }
        });
    }

    List<ResourceSlice> templates() {
        return informer.getStore().list().stream()
                .filter(SliceCache::isTemplate)
                .map(ResourceSlice.class::cast)
                .toList();
    }

    List<ResourceSlice> on(String node) {
        // The version first: the informer moves it on only after it has stored the change.
        String version = informer.lastSyncResourceVersion();
        return written.laidOver(node, List.copyOf(informer.getIndexer().byIndex(BY_NODE, node)), version);
    }

    /** Takes the API server's answer to a write, which {@link #on} returns until the watch has caught up. */
    void wrote(ResourceSlice kept) {
        kept.getMetadata().setManagedFields(null);
        written.add(SliceDigest.reduce(kept));
    }

    boolean awaitsWatchOn(String node) {
        return written.anyOn(node);
    }

    private static boolean isTemplate(ResourceSlice slice) {
        return slice.getSpec().getPool().getName().startsWith(TemplatePool.PREFIX);
    }

    private static List<String> node(ResourceSlice slice) {
        String node = slice.getSpec().getNodeName();
        return node == null ? List.of() : List.of(node);
    }
}
