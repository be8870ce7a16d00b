package io.kerf.controller;

import io.fabric8.kubernetes.client.KubernetesClient;
import io.kerf.controller.cache.DisruptionBudgetCache;
import io.kerf.controller.cache.GpuCache;
import io.kerf.controller.cache.KueueWorkloadCache;
import io.kerf.controller.cache.Live;
import io.kerf.controller.cache.SnapshotCache;
import io.kerf.controller.cache.VolumeCache;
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
import io.kerf.controller.hold.CachedCluster;
import io.kerf.controller.hold.HoldReconciler;
import io.kerf.controller.hold.HoldTaints;
import io.kerf.controller.hold.HoldTotals;
import io.kerf.controller.metrics.ControllerMetrics;
import io.kerf.controller.partitionable.PartitionableReconciler;
import io.kerf.controller.pending.PendingPodReconciler;
import io.kerf.controller.preemption.HoldSettings;
import io.kerf.controller.reclaim.CachedReclaimSource;
import io.kerf.controller.reclaim.ReclaimReconciler;
import io.kerf.controller.reclaim.ReclaimTotals;
import io.kerf.controller.scheduler.Features;
import io.kerf.controller.slices.SliceCache;
import io.kerf.controller.slices.SlicePublisher;
import io.kerf.controller.slices.TemplatePublisher;
import io.kerf.controller.snapshot.PartitionableNodes;
import io.kerf.controller.webhook.Webhooks;
import io.kerf.kube.runtime.WorkQueue;
import java.time.InstantSource;

/** Wires what only the leader does in DRA mode: it writes slices, DeviceClasses and statuses, and evicts pods. */
record DraLeader(
        KubernetesClient client,
        ControllerOptions options,
        ControllerMetrics metrics,
        Live<Features> features,
        GpuCache gpus,
        CatalogCache catalogs,
        FleetCaches fleet,
        Webhooks webhooks,
        ControllerLifecycle lifecycle) {
    void start(EarlierVendors earlier, Runnable probeFeatures) {
        DefaultClass.apply(client, options.defaultOffers, options.defaultMpsAcrossNamespaces, options.defaultMemoryCap);
        var evictor = new Evictor(client);
        startNodeReconcilers(evictor);
        var slices = new SliceCache(client);
        slices.start();
        var partitionable = new PartitionableReconciler(
                        options.maxPartitionableNodes,
                        catalogs,
                        fleet.capacity(),
                        fleet.claims(),
                        fleet.nodes(),
                        fleet.pendingPods(),
                        fleet.holds(),
                        slices::nodesWithCounters)
                .start();
        var publisher = new SlicePublisher(
                client, slices, catalogs.current(), partitionable, fleet.pendingPods(), probeFeatures);
        publisher.start(fleet.snapshots());
        webhooks.openSharesBy(publisher::awaitOpen);
        new TemplatePublisher(client, slices, gpus, fleet.nodes(), catalogs.current(), partitionable).start();
        metrics.reportPartitionableNodes(() -> slices.nodesWithCounters().size());
        startClasses(earlier, evictor);
        webhooks.lead(fleet.pendingPods(), fleet.claims(), evictor, options.vendor.kueueCountsSidecars);
        new LostSandboxReconciler(client, fleet.snapshots(), evictor).start();
        startExplanationsAndQuotas(partitionable);
        startHolds(cachedCluster(), publisher, evictor);
    }

    private void startNodeReconcilers(Evictor evictor) {
        SnapshotCache snapshots = fleet.snapshots();
        snapshots.run("evictions", 1, new ConflictReconciler(client, evictor));
        snapshots.run("drains", 2, new DrainReconciler(client, evictor));
        snapshots.run("device-taints", 1, new DeviceTaintReconciler(client, features, evictor, InstantSource.system()));
        snapshots.run("finished-pods", 2, new FinishedPodReconciler(client, features));
        snapshots.run("device-statuses", 2, new DeviceStatusReconciler(client));
    }

    private void startClasses(EarlierVendors earlier, Evictor evictor) {
        ReclaimTotals reclaim = ReclaimReconciler.start(
                client,
                new CachedReclaimSource(catalogs.current(), fleet.snapshots(), fleet.boundPods(), fleet.usage()),
                evictor);
        metrics.reportReclaim(reclaim);
        new ClassReconciler(client, catalogs, fleet.capacity().totals(), reclaim.problems()).start(earlier::keep);
        if (options.vendor.makesClasses) {
            new VendorClassReconciler(client, catalogs, gpus).start(options.vendor.adapters);
        }
    }

    private void startExplanationsAndQuotas(Live<PartitionableNodes> partitionable) {
        var explanations = new PendingPodReconciler(
                client,
                fleet.claims(),
                catalogs,
                fleet.capacity(),
                fleet.nodes(),
                fleet.pendingPods(),
                fleet.holds(),
                partitionable);
        metrics.reportFleet(catalogs.current()::get, fleet.capacity()::nodes, explanations::waitingByReason);
        explanations.start();
        var caches = new GpuQuotaReconciler.Caches(
                webhooks.gpuQuotas(),
                gpus,
                catalogs,
                fleet.claims(),
                fleet.pendingPods(),
                fleet.nodes(),
                fleet.capacity());
        new GpuQuotaReconciler(client, caches, explanations::setOverQuota).start();
        metrics.reportGpuQuotas(catalogs.current()::get, webhooks.gpuQuotas()::all);
    }

    private CachedCluster cachedCluster() {
        return new CachedCluster(
                catalogs,
                fleet.claims(),
                fleet.nodes(),
                fleet.pendingPods(),
                fleet.boundPods(),
                fleet.snapshots(),
                fleet.capacity(),
                fleet.holds(),
                webhooks.gpuQuotas(),
                new DisruptionBudgetCache(client),
                new VolumeCache(client),
                new KueueWorkloadCache(client));
    }

    private void startHolds(CachedCluster cluster, SlicePublisher publisher, Evictor evictor) {
        HoldSettings settings = options.holds.settings();
        var totals = new HoldTotals(InstantSource.system());
        metrics.reportHolds(totals);
        if (settings.reasons().isEmpty() || options.holds.dryRun) {
            new WorkQueue("holds", 1, _ -> HoldTaints.withdrawAll(client)).add("all");
        }
        if (!settings.reasons().isEmpty()) {
            cluster.budgets().start();
            cluster.volumes().start();
            cluster.workloads().start();
            var holds = new HoldReconciler(client, cluster, settings, publisher::hasSettled, evictor, totals);
            holds.start(options.holds.dryRun);
            lifecycle.setLastWrites(holds::openNodes);
        }
    }
}
