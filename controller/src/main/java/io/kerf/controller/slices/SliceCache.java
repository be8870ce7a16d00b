package io.kerf.controller.slices;

import io.fabric8.kubernetes.api.model.resource.v1.ResourceSlice;
import io.fabric8.kubernetes.api.model.resource.v1.ResourceSliceSpec;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.informers.SharedIndexInformer;
import io.kerf.api.DnsNames;
import io.kerf.api.Names;
import io.kerf.kube.runtime.Informers;
import java.time.InstantSource;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.SerializationFeature;
import tools.jackson.databind.json.JsonMapper;

/** Kerf's slices as the API server has them, each reduced to a digest of its content: one takes 700 KB of heap. */
final class SliceCache {
    private static final String BY_NODE = "node";
    private static final String DIGEST = "digest";
    private static final long PAGE = 10;
    private static final JsonMapper CANONICAL = JsonMapper.builder()
            .enable(SerializationFeature.ORDER_MAP_ENTRIES_BY_KEYS)
            .build();

    private final SharedIndexInformer<ResourceSlice> informer;
    private final OwnWrites written = new OwnWrites(InstantSource.system());

    SliceCache(KubernetesClient client) {
        informer = Informers.of(
                client.resources(ResourceSlice.class).withField("spec.driver", Names.DRIVER), PAGE, SliceCache::reduce);
        informer.addIndexers(Map.of(BY_NODE, SliceCache::node));
    }

    void start() {
        informer.run();
    }

    void onChange(Consumer<String> listener) {
        Informers.onChange(informer, slice -> node(slice).forEach(listener));
    }

    List<ResourceSlice> on(String node) {
        // The version first: the informer moves it on only after it has stored the change.
        String version = informer.lastSyncResourceVersion();
        return written.laidOver(node, informer.getIndexer().byIndex(BY_NODE, node), version);
    }

    /** Takes the API server's answer to a write, which {@link #on} returns until the watch has caught up. */
    void wrote(ResourceSlice kept) {
        kept.getMetadata().setManagedFields(null);
        written.add(reduce(kept));
    }

    boolean awaitsWatchOn(String node) {
        return written.anyOn(node);
    }

    /** Stands for the devices and counters of a slice, whether or not it has been reduced. */
    static String digest(ResourceSlice slice) {
        ResourceSliceSpec spec = slice.getSpec();
        return slice.getAdditionalProperties().get(DIGEST) instanceof String known
                ? known
                : DnsNames.digest(CANONICAL.writeValueAsString(
                        List.of(listed(spec.getDevices()), listed(spec.getSharedCounters()))));
    }

    /** The API server writes null for the devices of a slice that has none, as when every GPU is withdrawn. */
    private static List<?> listed(@Nullable List<?> items) {
        return items == null ? List.of() : items;
    }

    static ResourceSlice reduce(ResourceSlice slice) {
        slice.setAdditionalProperty(DIGEST, digest(slice));
        slice.getSpec().setDevices(List.of());
        slice.getSpec().setSharedCounters(List.of());
        return slice;
    }

    private static List<String> node(ResourceSlice slice) {
        String node = slice.getSpec().getNodeName();
        return node == null ? List.of() : List.of(node);
    }
}
