package io.kerf.controller.webhook;

import io.fabric8.kubernetes.api.model.LimitRange;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.informers.SharedIndexInformer;
import io.fabric8.kubernetes.client.informers.cache.Cache;
import io.kerf.controller.admission.pod.LimitRanges;
import io.kerf.kube.runtime.Informers;

/** The LimitRanges of the cluster, kept current by a watch. */
final class LimitRangeCache {
    private final SharedIndexInformer<LimitRange> informer;

    LimitRangeCache(KubernetesClient client) {
        informer = Informers.of(client.limitRanges().inAnyNamespace());
    }

    void start() {
        informer.run();
    }

    LimitRanges of(String namespace) {
        return new LimitRanges(informer.getIndexer().byIndex(Cache.NAMESPACE_INDEX, namespace).stream()
                .flatMap(range -> range.getSpec().getLimits().stream())
                .toList());
    }
}
