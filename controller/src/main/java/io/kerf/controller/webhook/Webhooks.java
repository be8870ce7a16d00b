package io.kerf.controller.webhook;

import com.sun.net.httpserver.HttpHandler;
import io.fabric8.kubernetes.api.model.admissionregistration.v1.ValidatingAdmissionPolicySpec;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.kerf.controller.admission.AdmissionDryRun;
import io.kerf.controller.admission.AdmissionResponse;
import io.kerf.controller.admission.GpuClassAdmission;
import io.kerf.controller.admission.pod.Tolerations;
import io.kerf.controller.cache.ClaimCache;
import io.kerf.controller.cache.GpuCache;
import io.kerf.controller.cache.PendingPods;
import io.kerf.controller.eviction.Evictor;
import io.kerf.controller.gpuclass.Catalog;
import io.kerf.controller.gpuclass.CatalogCache;
import io.kerf.controller.gpuquota.AllocationWebhook;
import io.kerf.controller.gpuquota.GpuQuotaCache;
import io.kerf.controller.packing.PackingState;
import io.kerf.controller.snapshot.AllocatedClaim;
import io.kerf.controller.webhook.policy.ClaimPolicies;
import io.kerf.controller.webhook.policy.GpuQuotaPolicy;
import io.kerf.controller.webhook.policy.NvidiaClaimPolicy;
import io.kerf.controller.webhook.policy.PolicyReconciler;
import io.kerf.controller.webhook.policy.UnreviewedPodPolicy;
import io.kerf.controller.webhook.policy.VendorPodPolicy;
import io.kerf.controller.webhook.server.AdmissionRequest;
import io.kerf.controller.webhook.server.LeaderClient;
import io.kerf.controller.webhook.server.ServingCertificate;
import io.kerf.controller.webhook.server.WebhookServer;
import io.kerf.kube.resource.Claim;
import io.kerf.kube.v1alpha1.GPUClass;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.security.GeneralSecurityException;
import java.time.InstantSource;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiPredicate;
import java.util.function.Supplier;

/** Every replica {@linkplain #serve serves} the webhooks, and the {@linkplain #lead leader} keeps what they rely on. */
public final class Webhooks {
    private static final String FORWARDED_FIRST_SHARES = "/forwarded-first-shares";

    private final KubernetesClient client;
    private final GpuCache gpus;
    private final CatalogCache catalogs;
    private final Tolerations tolerations;
    private final QuotaCache quotas;
    private final TemplateStore templates;
    private final VendorNodeCache nodes;
    private final ClaimUserWebhook claimUsers;
    private final PlacementWebhook placement;
    private final LimitRangeCache limitRanges;
    private final QuotaWebhook quotaWebhook;
    private final ClaimWebhook claims;
    private final GpuQuotaWebhook gpuQuotaWebhook;
    private final FirstShareWebhook firstShares;

    public Webhooks(
            KubernetesClient client,
            String namespace,
            GpuCache gpus,
            CatalogCache catalogs,
            Tolerations tolerations,
            boolean packs) {
        this.client = client;
        this.gpus = gpus;
        this.catalogs = catalogs;
        this.tolerations = tolerations;
        quotas = new QuotaCache(client);
        templates = new TemplateStore(client);
        nodes = new VendorNodeCache(client, gpus, catalogs.vendors().names());
        claimUsers = new ClaimUserWebhook(client, catalogs, tolerations);
        placement = new PlacementWebhook(
                catalogs, nodes, claimUsers, PlacementWebhook.READ_TIMEOUT, packs, InstantSource.system());
        limitRanges = new LimitRangeCache(client);
        quotaWebhook = new QuotaWebhook(client, namespace, catalogs, quotas, nodes);
        claims = new ClaimWebhook(client, catalogs, gpus);
        gpuQuotaWebhook = new GpuQuotaWebhook(client, catalogs, quotas.gpuQuotas(), nodes, claimUsers);
        firstShares = new FirstShareWebhook(client, gpus::inPool, this::catalog);
    }

    /** Listens once the decisions can be made. The paths are those of the chart's {@code webhooks.yaml}. */
    public WebhookServer serve(
            InetSocketAddress address,
            Supplier<ServingCertificate> certificate,
            Optional<? extends HttpHandler> api,
            Supplier<Optional<String>> leaderIp)
            throws IOException, GeneralSecurityException {
        quotas.start();
        limitRanges.start();
        templates.start();
        nodes.start();
        var pods = new PodWebhook(catalogs, quotas, limitRanges, nodes, templates, tolerations, true);
        var allocations = new AllocationWebhook(client, gpuQuotas(), this::catalog, gpus::inPool);
        var leader = new LeaderClient(leaderIp, address.getPort(), certificate);
        return new WebhookServer(
                address,
                certificate,
                Map.ofEntries(
                        Map.entry("/pods", placement.after(pods::admit)),
                        Map.entry("/opted-in-pods", placement.after(pods::admitOptedIn)),
                        Map.entry("/vendor-pods", placement.after(pods::routeVendorPod)),
                        Map.entry(
                                "/native-pods",
                                request -> quotaWebhook
                                        .checkPodBesidePlugin(request)
                                        .and(() -> pods.checkVendorLimits(request))),
                        Map.entry("/pod-updates", pods::update),
                        Map.entry("/claim-users", claimUsers::addTolerations),
                        Map.entry(
                                "/pod-claims",
                                request -> quotaWebhook
                                        .checkNamedClaims(request)
                                        .and(() -> claimUsers.checkSharedMemory(request))),
                        Map.entry("/claims", claims::validate),
                        Map.entry("/nvidia-claims", claims::translate),
                        Map.entry("/claim-tenants", claims::addTenant),
                        Map.entry("/bound-claims", claims::keepBound),
                        Map.entry("/claim-quotas", quotaWebhook::checkClaim),
                        Map.entry("/quotas", quotaWebhook::warnAuthor),
                        Map.entry("/gpuquotas", gpuQuotaWebhook::warnAuthor),
                        // This one comes last, and also sees the pods that have only claims.
                        Map.entry("/gpu-quota-gates", placement.after(gpuQuotaWebhook::addGate)),
                        Map.entry(
                                "/allocations",
                                request -> allocations.charge(
                                        Claim.parse(request.object().toString()), request.dryRun())),
                        Map.entry(
                                "/first-shares",
                                request -> firstShares.admit(
                                        request, review -> leader.patches(FORWARDED_FIRST_SHARES, review))),
                        // Only the other replicas call this one.
                        Map.entry(FORWARDED_FIRST_SHARES, request -> firstShares.admit(request, _ -> false)),
                        Map.entry("/gpuclasses", this::gpuClass)),
                api);
    }

    /** Until then, pods are admitted without a choice of nodes. The cache must have started. */
    public void pack(PackingState state, PendingPods pods) {
        placement.start(state, pods);
    }

    /** For the leader. {@code awaitOpen} takes a node, and an allocation of first shares there that is not stored yet. */
    public void openSharesBy(BiPredicate<String, AllocatedClaim> awaitOpen) {
        firstShares.lead(awaitOpen);
    }

    /** The webhooks must be served already. */
    public AdmissionDryRun dryRunIn(String namespace) {
        var pods = new PodWebhook(catalogs, quotas, limitRanges, nodes, templates, tolerations, false);
        return new AdmissionPreview(
                new AdmissionPreview.Reviewers(catalogs, pods, claimUsers, gpuQuotaWebhook, quotaWebhook, claims),
                client,
                namespace);
    }

    public GpuQuotaCache gpuQuotas() {
        return quotas.gpuQuotas();
    }

    /** The caches must have started. */
    public void lead(PendingPods pods, ClaimCache claimCache, Evictor evictor, boolean kueueCountsSidecars) {
        new TemplateReconciler(templates, pods, catalogs.current()).start();
        new TemplateClaimReconciler(client, pods, claimCache, catalogs.current()).start();
        new CompanionQuotaReconciler(client, catalogs, quotas).start();
        keep(ClaimPolicies.ALL_DEVICES, () -> claimPolicies().allDevices());
        keep(ClaimPolicies.MPS_TENANTS, () -> claimPolicies().mpsTenants());
        keep(ClaimPolicies.QUOTA_REVIEWS, () -> claimPolicies().quotaReviews());
        keep(NvidiaClaimPolicy.NAME, () -> new NvidiaClaimPolicy(catalog()).spec());
        PolicyReconciler underGpuQuotas =
                keep(GpuQuotaPolicy.NAME, () -> GpuQuotaPolicy.of(gpuQuotas().namespaces()));
        gpuQuotas().onSpecChange(_ -> underGpuQuotas.refresh());
        keep(UnreviewedPodPolicy.NAME, () -> new UnreviewedPodPolicy(catalog(), catalogs.handWritten()).spec());
        if (!catalogs.vendors().names().isEmpty()) {
            nodes.onChange(
                    keep(VendorPodPolicy.NAME, () -> VendorPodPolicy.of(nodes.routes(catalog()), kueueCountsSidecars))
                            ::refresh);
            var vendorPods = new VendorPodReconciler(
                    pods, () -> nodes.routes(catalog()), quotas::watched, evictor, InstantSource.system());
            nodes.onChange(vendorPods::refresh);
            quotas.onChange(vendorPods::refresh);
            catalogs.current().onChange((_, _) -> vendorPods.refresh());
            vendorPods.start(catalogs.vendors().names());
        }
    }

    private PolicyReconciler keep(String name, Supplier<ValidatingAdmissionPolicySpec> wanted) {
        var policy = new PolicyReconciler(client, name, wanted);
        catalogs.current().onChange((_, _) -> policy.refresh());
        policy.start();
        return policy;
    }

    private ClaimPolicies claimPolicies() {
        return new ClaimPolicies(catalog(), catalogs.handWritten().overOurs());
    }

    private Catalog catalog() {
        return catalogs.current().get();
    }

    private AdmissionResponse gpuClass(AdmissionRequest request) {
        // A class that has gone wrong must still take new labels, and lose its finalizers.
        if (request.oldObject().isObject()
                && request.oldObject().path("spec").equals(request.object().path("spec"))) {
            return AdmissionResponse.allow();
        }
        GPUClass candidate = client.getKubernetesSerialization().convertValue(request.object(), GPUClass.class);
        CatalogCache.Comparison both = catalogs.compareWith(candidate);
        return new GpuClassAdmission(both.before(), both.after()).decide(candidate);
    }
}
