package io.kerf.controller.cache;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.ObjectMetaBuilder;
import io.fabric8.kubernetes.client.informers.SharedIndexInformer;
import io.fabric8.kubernetes.client.informers.cache.Cache;
import io.kerf.api.Names;
import io.kerf.kube.runtime.Informers;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** The labels and annotations that others have put on objects of Kerf's, for when one has to be made again. */
public final class AddedMetadata {
    private final Map<String, ObjectMeta> byKey = new ConcurrentHashMap<>();

    /** Call it before any listener that makes an object again is added. */
    public void follow(SharedIndexInformer<? extends HasMetadata> informer) {
        Informers.onChange(informer, object -> note(object.getMetadata()));
    }

    private void note(ObjectMeta seen) {
        String key = keyOf(seen);
        if (seen.getAnnotations().isEmpty()
                && seen.getLabels().keySet().stream().allMatch(label -> label.startsWith(Names.DRIVER + "/"))) {
            byKey.remove(key);
        } else {
            byKey.put(key, seen);
        }
    }

    /** With what the last object of that name had, where it says nothing else. */
    public ObjectMeta restoredTo(ObjectMeta wanted) {
        ObjectMeta last = byKey.getOrDefault(keyOf(wanted), wanted);
        return new ObjectMetaBuilder(wanted)
                .withLabels(last.getLabels())
                .addToLabels(wanted.getLabels())
                .withAnnotations(last.getAnnotations())
                .addToAnnotations(wanted.getAnnotations())
                .build();
    }

    private static String keyOf(ObjectMeta metadata) {
        return Cache.namespaceKeyFunc(metadata.getNamespace(), metadata.getName());
    }
}
