package io.kerf.controller;

import io.fabric8.kubernetes.client.KubernetesClient;
import io.kerf.api.jvm.HeapTrimmer;
import io.kerf.controller.admission.pod.Tolerations;
import io.kerf.controller.cache.ClaimCache;
import io.kerf.controller.cache.DisruptionBudgetCache;
import io.kerf.controller.cache.GpuCache;
import io.kerf.controller.cache.HoldCache;
import io.kerf.controller.cache.KueueWorkloadCache;
import io.kerf.controller.cache.Live;
import io.kerf.controller.cache.NodeCache;
import io.kerf.controller.cache.PendingPods;
import io.kerf.controller.cache.SnapshotCache;
import io.kerf.controller.cache.VolumeCache;
import io.kerf.controller.capacity.CapacityCache;
import io.kerf.controller.claims.DeviceStatusReconciler;
import io.kerf.controller.claims.FinishedPodReconciler;
import io.kerf.controller.eviction.ConflictReconciler;
import io.kerf.controller.eviction.DeviceTaintReconciler;
import io.kerf.controller.eviction.DrainReconciler;
import io.kerf.controller.eviction.Evictor;
import io.kerf.controller.eviction.LostSandboxReconciler;
import io.kerf.controller.gpuclass.CatalogCache;
import io.kerf.controller.gpuclass.ClassReconciler;
import io.kerf.controller.gpuclass.DefaultClass;
import io.kerf.controller.gpuclass.EarlierVendors;
import io.kerf.controller.gpuclass.VendorClassReconciler;
import io.kerf.controller.gpuquota.GpuQuotaReconciler;
import io.kerf.controller.gpuquota.GpuQuotaWithdrawal;
import io.kerf.controller.hold.CachedCluster;
import io.kerf.controller.hold.HoldReconciler;
import io.kerf.controller.hold.HoldTaints;
import io.kerf.controller.hold.HoldTotals;
import io.kerf.controller.hooks.DraObjects;
import io.kerf.controller.metrics.ControllerMetrics;
import io.kerf.controller.packing.PackingCache;
import io.kerf.controller.partitionable.PartitionableReconciler;
import io.kerf.controller.pending.PendingPodReconciler;
import io.kerf.controller.preemption.HoldSettings;
import io.kerf.controller.preparation.PreparationReconciler;
import io.kerf.controller.reclaim.CachedReclaimSource;
import io.kerf.controller.reclaim.ReclaimReconciler;
import io.kerf.controller.reclaim.ReclaimTotals;
import io.kerf.controller.scheduler.FeatureProbe;
import io.kerf.controller.scheduler.Features;
import io.kerf.controller.slices.SliceCache;
import io.kerf.controller.slices.SlicePublisher;
import io.kerf.controller.slices.TemplatePublisher;
import io.kerf.controller.visibility.server.ApiServiceReconciler;
import io.kerf.controller.visibility.server.VisibilityHandler;
import io.kerf.controller.webhook.Webhooks;
import io.kerf.controller.webhook.policy.ReplicaLimits;
import io.kerf.controller.webhook.server.CertificateReconciler;
import io.kerf.controller.webhook.server.CertificateReconciler.Caller;
import io.kerf.controller.webhook.server.ServingCertificate;
import io.kerf.controller.webhook.server.SuppliedCertificate;
import io.kerf.controller.webhook.server.WebhookServer;
import io.kerf.kube.runtime.Clients;
import io.kerf.kube.runtime.WorkQueue;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.security.GeneralSecurityException;
import java.time.Duration;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** Every replica serves the webhooks; the leader also writes slices, DeviceClasses and statuses. */
@Command(
        name = "kerf-controller",
        description = "Publishes GPUs to the scheduler and admits the pods that ask for them.")
public final class Main implements Callable<Integer> {
    private static final Logger LOG = LoggerFactory.getLogger(Main.class);
    private static final String PROBE = "probe";
    private static final Duration LEASE = Duration.ofSeconds(15);
    private static final Duration LAST_RUNS = Duration.ofSeconds(2);

    @Option(names = "--namespace", required = true, description = "The namespace that Kerf is installed in.")
    private String namespace = "";

    @Option(names = "--pod-name", required = true, description = "This replica's name in the leader election.")
    private String podName = "";

    @Option(names = "--webhook-port", description = "Default: ${DEFAULT-VALUE}.")
    private int webhookPort = 9443;

    @Option(
            names = "--certificate-secret",
            description = "A Secret with the webhooks' tls.crt and tls.key. Default: it issues its own certificate.")
    private String certificateSecret = "";

    @Option(names = "--default-class", split = ",", description = "Writes the GPUClass gpu, with these offers.")
    private List<String> defaultOffers = new ArrayList<>();

    @Option(names = "--default-class-mps-across-namespaces", description = "Sets mps.acrossNamespaces in that class.")
    private boolean defaultMpsAcrossNamespaces;

    @Option(names = "--default-class-memory-cap", description = "Sets memoryCap in that class.")
    private @Nullable String defaultMemoryCap;

    @Option(
            names = "--health-port",
            description = "Serves /healthz and /readyz once started. Default: ${DEFAULT-VALUE}.")
    private int healthPort = 8081;

    @Option(
            names = "--dra",
            arity = "1",
            description =
                    "With false, it only clears up after DRA mode and evicts pods for changes of layout and lost sandboxes. Default: ${DEFAULT-VALUE}.")
    private boolean dra = true;

    @Option(names = "--metrics-port", description = "Serves /metrics. Default: ${DEFAULT-VALUE}.")
    private int metricsPort = 9400;

    @Option(
            names = "--pod-tolerations",
            description = "A JSON array of those to give the pods that ask for Kerf's devices.")
    private Tolerations tolerations = Tolerations.NONE;

    @Option(
            names = "--max-partitionable-nodes",
            description =
                    "The most nodes to publish with counters. Default: 0, with which Kubernetes' version decides.")
    private int maxPartitionableNodes;

    @Option(
            names = "--packing",
            arity = "1",
            description = "Whether pods prefer the nodes that pack best. Default: ${DEFAULT-VALUE}.")
    private boolean packing = true;

    @Mixin
    private VendorOptions vendor = new VendorOptions();

    @Mixin
    private HoldOptions holdOptions = new HoldOptions();

    @Mixin
    private VisibilityOptions visibility = new VisibilityOptions();

    @Option(names = "--help", usageHelp = true, description = "Shows this text.")
    boolean help;

    private final ControllerMetrics metrics = new ControllerMetrics();

    /** What a leader writes after its queues have stopped. */
    private volatile Runnable lastWrites = () -> {};

    public static void main(String[] args) {
        HeapTrimmer.start();
        System.exit(new CommandLine(new Main())
                .registerConverter(Tolerations.class, Tolerations::parse)
                .execute(args));
    }

    @Override
    public Integer call() throws IOException, GeneralSecurityException, InterruptedException {
        if (maxPartitionableNodes < 0) {
            LOG.error("--max-partitionable-nodes is {}, and must be 0 or more", maxPartitionableNodes);
            return CommandLine.ExitCode.USAGE;
        }
        KubernetesClient client = Clients.connect();
        metrics.serve(metricsPort);
        if (!dra) {
            return drainOnly(client);
        }
        var probe = new FeatureProbe(client);
        var features = new Live<Features>(probe.probe());
        LOG.info("Found {}", features.get());
        features.onChange((_, now) -> LOG.info("Found {}", now));
        var probes = new WorkQueue("features", 1, _ -> features.set(probe.probe()));
        probes.addEvery(PROBE, Duration.ofMinutes(1));

        var gpus = new GpuCache(client);
        gpus.start();
        var earlier = new EarlierVendors(
                client,
                namespace,
                vendor.adapters.stream()
                        .flatMap(each -> gpus.objectsOf(each).stream())
                        .toList());
        var catalogs = new CatalogCache(client, gpus, features, vendor.settings(earlier.vendors()));
        catalogs.start();
        Supplier<ServingCertificate> certificates = certificates(client);
        var webhooks = new Webhooks(client, namespace, gpus, catalogs, tolerations, packing);
        Optional<VisibilityHandler> api = visibility.handler(client);
        WebhookServer server = webhooks.serve(
                new InetSocketAddress(webhookPort), certificates, api, () -> Leadership.leaderIp(client, namespace));
        Leadership leadership = becomeReady(client, server::close);
        // These take long in a large cluster, and pods can be admitted without them.
        FleetCaches fleet = FleetCaches.start(client, namespace, gpus, catalogs, features);
        if (packing) {
            var cache = new PackingCache(
                    catalogs.current(), fleet.capacity(), fleet.claims(), fleet.nodes(), fleet.boundPods());
            webhooks.pack(cache.start(), fleet.pendingPods());
        }
        api.ifPresent(handler -> handler.answerBy(
                VisibilityOptions.forDra(client, gpus, catalogs, fleet, webhooks, maxPartitionableNodes)));
        return serve(
                client,
                leadership,
                () -> lead(client, gpus, catalogs, fleet, webhooks, features, earlier, () -> probes.add(PROBE)));
    }

    /** Returns once there is one. */
    private Supplier<ServingCertificate> certificates(KubernetesClient client) {
        Set<Caller> callers = EnumSet.allOf(Caller.class);
        callers.removeIf(caller -> !(caller == Caller.WEBHOOKS ? dra : visibility.enabled));
        Supplier<ServingCertificate> certificates = certificateSecret.isEmpty()
                ? new CertificateReconciler(client, namespace, callers).start()
                : new SuppliedCertificate(client, namespace, certificateSecret, callers).start();
        metrics.reportCertificate(
                () -> certificates.get().certificate().getNotAfter().toInstant());
        return certificates;
    }

    private int drainOnly(KubernetesClient client) throws IOException, GeneralSecurityException, InterruptedException {
        var gpus = new GpuCache(client);
        gpus.start();
        Optional<VisibilityHandler> api = visibility.handler(client);
        Runnable stopServer = api.isEmpty()
                ? () -> {}
                : new WebhookServer(new InetSocketAddress(webhookPort), certificates(client), Map.of(), api)::close;
        Leadership leadership = becomeReady(client, stopServer);
        api.ifPresent(handler -> handler.answerBy(visibility.forDevicePlugin(client, namespace, gpus)));
        return serve(client, leadership, () -> {
            var snapshots = SnapshotCache.ofGpusAlone(gpus);
            var evictor = new Evictor(client);
            snapshots.run("drains", 2, new DrainReconciler(client, evictor));
            new LostSandboxReconciler(client, snapshots, evictor).start();
            ReplicaLimits.start(client);
            new WorkQueue("retreat", 1, _ -> DraObjects.delete(client)).add("what DRA mode left");
            new WorkQueue("gpu-quotas", 1, _ -> GpuQuotaWithdrawal.run(client, "a GPUQuota needs dra.enabled=true"))
                    .add("all");
            withdrawHolds(client);
        });
    }

    /** Answers the kubelet's probes, and takes part in the leader election. */
    private Leadership becomeReady(KubernetesClient client, Runnable stopWebhooks) throws IOException {
        var leadership = new Leadership(client, namespace, podName, LEASE, Main::halt);
        new ControllerProbes(InstantSource.system(), leadership::reachesApiServer)
                .serve(new InetSocketAddress(healthPort));
        Runtime.getRuntime().addShutdownHook(new Thread(() -> {
            stopWebhooks.run();
            leadership.resign(() -> {
                boolean stopped = WorkQueue.closeAll(LAST_RUNS);
                lastWrites.run();
                return stopped;
            });
        }));
        return leadership;
    }

    /** Waits for the lease, and then leads until the process ends. */
    private int serve(KubernetesClient client, Leadership leadership, Runnable startWriters)
            throws InterruptedException {
        leadership.lead(() -> {
            metrics.lead();
            new PreparationReconciler(client, namespace, InstantSource.system()).start();
            if (visibility.enabled) {
                metrics.reportVisibilityApi(new ApiServiceReconciler(client).start()::isAvailable);
            }
            startWriters.run();
        });
        Thread.currentThread().join();
        return CommandLine.ExitCode.OK;
    }

    /** Ending the process is the one sure way to stop writing; the kubelet starts it again as a follower. */
    private static void halt() {
        LOG.error("The lease is lost, or could not be renewed in time; stopping");
        Runtime.getRuntime().halt(1);
    }

    private void lead(
            KubernetesClient client,
            GpuCache gpus,
            CatalogCache catalogs,
            FleetCaches fleet,
            Webhooks webhooks,
            Live<Features> features,
            EarlierVendors earlier,
            Runnable probeFeatures) {
        DefaultClass.apply(client, defaultOffers, defaultMpsAcrossNamespaces, defaultMemoryCap);
        ClaimCache claims = fleet.claims();
        NodeCache nodes = fleet.nodes();
        SnapshotCache snapshots = fleet.snapshots();
        PendingPods pods = fleet.pendingPods();
        CapacityCache capacity = fleet.capacity();
        HoldCache holds = fleet.holds();
        var evictor = new Evictor(client);
        snapshots.run("evictions", 1, new ConflictReconciler(client, evictor));
        snapshots.run("drains", 2, new DrainReconciler(client, evictor));
        snapshots.run("device-taints", 1, new DeviceTaintReconciler(client, features, evictor, InstantSource.system()));
        snapshots.run("finished-pods", 2, new FinishedPodReconciler(client, features));
        snapshots.run("device-statuses", 2, new DeviceStatusReconciler(client));
        var slices = new SliceCache(client);
        slices.start();
        var partitionable = new PartitionableReconciler(
                        maxPartitionableNodes,
                        catalogs,
                        capacity,
                        claims,
                        nodes,
                        pods,
                        holds,
                        slices::nodesWithCounters)
                .start();
        var publisher = new SlicePublisher(client, slices, catalogs.current(), partitionable, pods, probeFeatures);
        publisher.start(snapshots);
        webhooks.openSharesBy(publisher::awaitOpen);
        new TemplatePublisher(client, slices, gpus, nodes, catalogs.current(), partitionable).start();
        metrics.reportPartitionableNodes(() -> slices.nodesWithCounters().size());
        ReclaimTotals reclaim = ReclaimReconciler.start(
                client,
                new CachedReclaimSource(catalogs.current(), snapshots, fleet.boundPods(), fleet.usage()),
                evictor);
        metrics.reportReclaim(reclaim);
        new ClassReconciler(client, catalogs, capacity.totals(), reclaim.problems()).start(earlier::keep);
        if (vendor.makesClasses) {
            new VendorClassReconciler(client, catalogs, gpus).start(vendor.adapters);
        }
        webhooks.lead(pods, claims, evictor, vendor.kueueCountsSidecars);
        new LostSandboxReconciler(client, snapshots, evictor).start();
        var explanations =
                new PendingPodReconciler(client, claims, catalogs, capacity, nodes, pods, holds, partitionable);
        metrics.reportFleet(catalogs.current()::get, capacity::nodes, explanations::waitingByReason);
        explanations.start();
        var caches = new GpuQuotaReconciler.Caches(webhooks.gpuQuotas(), gpus, catalogs, claims, pods, nodes, capacity);
        new GpuQuotaReconciler(client, caches, explanations::setOverQuota).start();
        metrics.reportGpuQuotas(catalogs.current()::get, webhooks.gpuQuotas()::all);

        var cluster = new CachedCluster(
                catalogs,
                claims,
                nodes,
                pods,
                fleet.boundPods(),
                snapshots,
                capacity,
                holds,
                webhooks.gpuQuotas(),
                new DisruptionBudgetCache(client),
                new VolumeCache(client),
                new KueueWorkloadCache(client));
        startHolds(client, cluster, publisher, evictor);
    }

    private void startHolds(KubernetesClient client, CachedCluster cluster, SlicePublisher publisher, Evictor evictor) {
        HoldSettings settings = holdOptions.settings();
        var totals = new HoldTotals(InstantSource.system());
        metrics.reportHolds(totals);
        if (settings.reasons().isEmpty() || holdOptions.dryRun) {
            withdrawHolds(client);
        }
        if (!settings.reasons().isEmpty()) {
            cluster.budgets().start();
            cluster.volumes().start();
            cluster.workloads().start();
            var holds = new HoldReconciler(client, cluster, settings, publisher::hasSettled, evictor, totals);
            holds.start(holdOptions.dryRun);
            lastWrites = holds::openNodes;
        }
    }

    private static void withdrawHolds(KubernetesClient client) {
        new WorkQueue("holds", 1, _ -> HoldTaints.withdrawAll(client)).add("all");
    }
}
