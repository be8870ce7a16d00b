package io.kerf.controller.admission;

import static java.util.Map.entry;

import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.fabric8.kubernetes.api.model.resource.v1.ResourceClaimTemplate;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.kerf.api.Names;
import io.kerf.controller.admission.PodAdmission.Decision;
import io.kerf.controller.cache.GpuCache;
import io.kerf.controller.gpuclass.Catalog;
import io.kerf.controller.gpuclass.CatalogCache;
import io.kerf.controller.gpuclass.VendorNames;
import io.kerf.controller.webhook.Review;
import io.kerf.controller.webhook.Verdict;
import io.kerf.kube.v1alpha1.GPUClass;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import tools.jackson.databind.JsonNode;

/** Gathers what each decision needs from the cluster, and carries out what it asks for. */
public final class Admissions {
    private final KubernetesClient client;
    private final CatalogCache catalogs;
    private final Tolerations tolerations;
    private final QuotaReviews quotas;
    private final StoredTemplates templates;
    private final GpuNodes nodes;

    public Admissions(KubernetesClient client, GpuCache fleet, CatalogCache catalogs, Tolerations tolerations) {
        this.client = client;
        this.catalogs = catalogs;
        this.tolerations = tolerations;
        templates = new StoredTemplates(client);
        nodes = new GpuNodes(client, fleet, catalogs.current().get().vendorNames());
        quotas = new QuotaReviews(client, catalogs, nodes::hasPlugin);
    }

    /** Returns the decisions by path, once they can be made. */
    public Map<String, Function<Review, Verdict>> start() {
        quotas.start();
        templates.start();
        nodes.start();
        return Map.ofEntries(
                entry("/pods", review -> pod(review, false, tolerations)),
                entry("/opted-in-pods", review -> pod(review, true, tolerations)),
                entry("/vendor-pods", this::vendorPod),
                entry("/native-pods", this::nativePod),
                entry(
                        "/pod-updates",
                        review -> new PodUpdateAdmission(catalogs.current().get(), tolerations)
                                .decide(review.oldObject(), review.object())),
                entry("/claim-users", new ClaimUsers(client, catalogs, tolerations)::review),
                entry("/shared-memory", new ClaimUsers(client, catalogs, tolerations)::sharedMemory),
                entry("/claim-tenants", this::claimTenant),
                entry("/claims", this::claim),
                entry("/claim-quotas", quotas::claim),
                entry("/quotas", quotas::quota),
                entry("/gpuclasses", this::gpuClass),
                entry("/bound-claims", this::boundClaim));
    }

    /** Keeps what the API server enforces by itself. For the leader. */
    public void lead() {
        var allDevices = new PolicyReconciler(
                client, ClaimPolicies.ALL_DEVICES, () -> claimPolicies().allDevices());
        catalogs.current().onChange((_, _) -> allDevices.refresh());
        allDevices.start();
        var mpsTenants = new PolicyReconciler(
                client, ClaimPolicies.MPS_TENANTS, () -> claimPolicies().mpsTenants());
        catalogs.current().onChange((_, _) -> mpsTenants.refresh());
        mpsTenants.start();
        new CompanionQuotas(client, catalogs, quotas).start();

        var vendorPods = new PolicyReconciler(
                client,
                VendorPodPolicy.NAME,
                () -> new VendorPodPolicy(nodes.route(catalogs.current().get())).spec());
        nodes.onChange(vendorPods::refresh);
        catalogs.current().onChange((_, _) -> vendorPods.refresh());
        if (!catalogs.current().get().vendorNames().equals(VendorNames.NONE)) {
            vendorPods.start();
        }
    }

    private ClaimPolicies claimPolicies() {
        return new ClaimPolicies(
                catalogs.current().get(), HandWrittenClasses.overOurs(catalogs.foreignDeviceClasses()));
    }

    /** {@code optedIn} says whether the vendor's names in the pod are Kerf's to serve. */
    private Verdict pod(Review review, boolean optedIn, Tolerations given) {
        Set<String> foreign = catalogs.foreignResources().keySet();
        VendorNames vendorNames = catalogs.current().get().vendorNames();
        Predicate<String> isForeign = resource -> vendorNames.covers(resource) ? !optedIn : foreign.contains(resource);
        BiFunction<Catalog, List<Quota>, Decision> decide = (catalog, caps) -> new PodAdmission(
                        catalog, caps, isForeign, offer -> catalogs.awaitDeviceClass(offer, catalog), given)
                .decide(review.object());
        Decision decision = decide.apply(catalogs.current().get(), quotas.watched(review.namespace()));
        if (decision.verdict() instanceof Verdict.Denied) {
            decision = decide.apply(catalogs.fresh(), quotas.stored(review.namespace()));
        }
        try {
            for (ResourceClaimTemplate template :
                    review.dryRun() ? List.<ResourceClaimTemplate>of() : decision.templates()) {
                templates.ensure(template, review.namespace());
            }
            return decision.verdict();
        } catch (Refusal refusal) {
            return refusal.verdict();
        }
    }

    // A pod that has only the vendor's names keeps its own tolerations, as it would with its limit.
    private Verdict vendorPod(Review review) {
        JsonNode pod = review.object();
        PodSpec spec = client.getKubernetesSerialization().convertValue(pod.path("spec"), PodSpec.class);
        if (!nodes.route(catalogs.current().get()).takes(pod, spec)) {
            return Verdict.allow(List.of());
        }
        boolean namesKerf = Container.of(pod).stream()
                .flatMap(container -> container.resourceNames().stream())
                .anyMatch(name -> name.startsWith(Names.RESOURCE_PREFIX));
        return pod(review, true, namesKerf ? tolerations : Tolerations.NONE);
    }

    private Verdict nativePod(Review review) {
        Catalog catalog = catalogs.current().get();
        PodSpec spec =
                client.getKubernetesSerialization().convertValue(review.object().path("spec"), PodSpec.class);
        Predicate<String> servedByOthers =
                resource -> nodes.hasPlugin(resource) || nodes.route(catalog).avoidsKerf(spec);
        Function<List<Quota>, Verdict> decide =
                caps -> new NativeAdmission(catalog, caps, servedByOthers).decide(review.object());
        Verdict verdict = decide.apply(quotas.watched(review.namespace()));
        return quotas.besidePlugin(review, offer -> ClaimQuota.charged(review.object(), offer))
                .orElseGet(() ->
                        verdict instanceof Verdict.Denied ? decide.apply(quotas.stored(review.namespace())) : verdict);
    }

    private Map<String, Boolean> foreignClasses() {
        return catalogs.foreignDeviceClasses().stream()
                .collect(Collectors.toMap(each -> each.getMetadata().getName(), HandWrittenClasses::maySelectOurs));
    }

    private Verdict claimTenant(Review review) {
        if (review.oldObject().isObject()) {
            return MpsTenantSelector.keep(review.oldObject(), review.object());
        }
        var selector = new MpsTenantSelector(catalogs.current().get(), foreignClasses());
        return (selector.knowsClassesOf(review.object())
                        ? selector
                        : new MpsTenantSelector(catalogs.fresh(), foreignClasses()))
                .add(review.namespace(), review.object());
    }

    private Verdict claim(Review review) {
        Map<String, Boolean> foreign = foreignClasses();
        Verdict verdict = new ClaimAdmission(catalogs.current().get(), foreign).decide(review.object());
        return verdict.equals(Verdict.allow(List.of()))
                ? verdict
                : new ClaimAdmission(catalogs.fresh(), foreign).decide(review.object());
    }

    /**
     * The scheduler of 1.34 can take up a pod again just after binding it. It then deletes the claim that it has made for
     * the pod's limits as a leftover, and the pod never starts.
     */
    private Verdict boundClaim(Review review) {
        JsonNode metadata = review.oldObject().path("metadata");
        String owner = metadata.at("/ownerReferences/0/name").asString("");
        Pod pod = owner.isEmpty()
                ? null
                : client.pods().inNamespace(review.namespace()).withName(owner).get();
        boolean inUse = pod != null
                && pod.getSpec().getNodeName() != null
                && pod.getStatus().getExtendedResourceClaimStatus() != null
                && metadata.path("name")
                        .asString("")
                        .equals(pod.getStatus().getExtendedResourceClaimStatus().getResourceClaimName());
        return inUse
                ? new Verdict.Denied("pod %s is bound already, and needs this claim".formatted(owner))
                : Verdict.allow(List.of());
    }

    private Verdict gpuClass(Review review) {
        // A class that has gone wrong must still take new labels, and lose its finalizers.
        if (review.oldObject().isObject()
                && review.oldObject().path("spec").equals(review.object().path("spec"))) {
            return Verdict.allow(List.of());
        }
        GPUClass candidate = client.getKubernetesSerialization().convertValue(review.object(), GPUClass.class);
        return new ClassAdmission(catalogs.fresh(), catalogs.with(candidate)).decide(candidate);
    }
}
