package io.kerf.controller.admission;

import io.fabric8.kubernetes.api.model.ResourceQuota;
import io.fabric8.kubernetes.api.model.resource.v1.ResourceClaim;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.dsl.base.ResourceDefinitionContext;
import io.fabric8.kubernetes.client.informers.SharedIndexInformer;
import io.fabric8.kubernetes.client.informers.cache.Cache;
import io.kerf.controller.gpuclass.Catalog;
import io.kerf.controller.gpuclass.CatalogCache;
import io.kerf.controller.gpuclass.GpuResource;
import io.kerf.controller.webhook.Review;
import io.kerf.controller.webhook.Verdict;
import io.kerf.kube.runtime.Informers;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** Watches the ResourceQuotas, and gathers what the decisions about them need. */
final class QuotaReviews {
    private final KubernetesClient client;
    private final CatalogCache catalogs;
    private final Predicate<String> hasPlugin;
    private final SharedIndexInformer<ResourceQuota> informer;

    /** {@code hasPlugin} says whether a device plugin has a resource on any node. */
    QuotaReviews(KubernetesClient client, CatalogCache catalogs, Predicate<String> hasPlugin) {
        this.hasPlugin = hasPlugin;
        this.client = client;
        this.catalogs = catalogs;
        informer = Informers.of(client.resourceQuotas().inAnyNamespace());
    }

    void start() {
        informer.run();
    }

    SharedIndexInformer<ResourceQuota> informer() {
        return informer;
    }

    /**
     * Enough to admit by. Kubernetes enforces a new quota only once its own controller has seen it and written its status,
     * and the API server has seen that: two watches to this one.
     */
    List<Quota> watched(String namespace) {
        return sorted(informer.getIndexer().byIndex(Cache.NAMESPACE_INDEX, namespace));
    }

    /** To refuse by: one {@code kubectl apply} may hold the missing key and the pod. */
    List<Quota> stored(String namespace) {
        return sorted(client.resourceQuotas().inNamespace(namespace).list().getItems());
    }

    Verdict claim(Review review) {
        Verdict verdict = claim(review, watched(review.namespace()));
        if (verdict instanceof Verdict.Denied) {
            verdict = claim(review, stored(review.namespace()));
        }
        return verdict instanceof Verdict.Denied || ClaimQuota.isSchedulers(review)
                ? verdict
                : besidePlugin(review, offer -> ClaimRequest.devices(review.object(), offer))
                        .orElse(verdict);
    }

    /** The refusal of so many devices of each offer, if a device plugin's and Kerf's together would be too many. */
    Optional<Verdict> besidePlugin(Review review, ToLongFunction<GpuResource> asked) {
        Catalog catalog = catalogs.current().get();
        String namespace = review.namespace();
        Quotas watched = new Quotas(catalog, watched(namespace));
        return catalog.offers().stream()
                .filter(offer -> offer.alias() != null && asked.applyAsLong(offer) > 0)
                .filter(offer -> watched.limitsResource(offer) && hasPlugin.test(offer.resourceName()))
                .flatMap(offer -> new PluginQuota(catalog.features(), stored(namespace), () -> claims(namespace))
                        .excess(offer, asked.applyAsLong(offer)).stream())
                .findFirst()
                .map(Verdict.Denied::new);
    }

    // As generic objects, since another driver's config need not decode.
    private List<JsonNode> claims(String namespace) {
        return client
                .genericKubernetesResources(ResourceDefinitionContext.fromResourceType(ResourceClaim.class))
                .inNamespace(namespace)
                .list()
                .getItems()
                .stream()
                .map(claim -> client.getKubernetesSerialization().convertValue(claim, JsonNode.class))
                .toList();
    }

    Verdict quota(Review review) {
        Quota quota = Quota.of(client.getKubernetesSerialization().convertValue(review.object(), ResourceQuota.class));
        if (quota.name().equals(CompanionQuotas.NAME)) {
            return Verdict.allow(
                    List.of("Kerf writes this quota; set a key in a quota of your own, and it will follow"));
        }
        List<Quota> all = Stream.concat(
                        Stream.of(quota),
                        watched(review.namespace()).stream()
                                .filter(other -> !other.name().equals(quota.name())))
                .toList();
        return Verdict.allow(
                new QuotaAdvice(quota, new Quotas(catalogs.current().get(), all)).warnings());
    }

    private Verdict claim(Review review, List<Quota> quotas) {
        if (quotas.isEmpty()) {
            return Verdict.allow(List.of());
        }
        return new ClaimQuota(
                        new Quotas(catalogs.current().get(), quotas),
                        HandWrittenClasses.overOurs(catalogs.foreignDeviceClasses()),
                        name -> pod(review.namespace(), name))
                .decide(review);
    }

    // An owner's name can be any text.
    private Optional<JsonNode> pod(String namespace, String name) {
        return Optional.of(name)
                .filter(_ -> name.matches("[a-z0-9][-.a-z0-9]*"))
                .map(_ -> client.pods().inNamespace(namespace).withName(name).get())
                .map(pod -> client.getKubernetesSerialization().convertValue(pod, JsonNode.class));
    }

    private static List<Quota> sorted(List<ResourceQuota> quotas) {
        return quotas.stream()
                .map(Quota::of)
                .filter(quota -> !quota.name().equals(CompanionQuotas.NAME))
                .sorted(Comparator.comparing(Quota::name))
                .toList();
    }
}
