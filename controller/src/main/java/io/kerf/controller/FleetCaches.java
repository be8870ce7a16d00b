package io.kerf.controller;

import io.fabric8.kubernetes.client.KubernetesClient;
import io.kerf.controller.cache.BoundPods;
import io.kerf.controller.cache.ClaimCache;
import io.kerf.controller.cache.GpuCache;
import io.kerf.controller.cache.HoldCache;
import io.kerf.controller.cache.Live;
import io.kerf.controller.cache.NodeAgentCache;
import io.kerf.controller.cache.NodeCache;
import io.kerf.controller.cache.PendingPods;
import io.kerf.controller.cache.SnapshotCache;
import io.kerf.controller.cache.TaintRuleCache;
import io.kerf.controller.capacity.CapacityCache;
import io.kerf.controller.gpuclass.CatalogCache;
import io.kerf.controller.scheduler.Features;
import io.kerf.controller.usage.UsageCache;

/** What is on each node, and what waits. Every replica keeps them, to choose nodes for the pods that it admits. */
record FleetCaches(
        ClaimCache claims,
        NodeCache nodes,
        HoldCache holds,
        SnapshotCache snapshots,
        PendingPods pendingPods,
        BoundPods boundPods,
        CapacityCache capacity,
        UsageCache usage) {
    /** Returns once all are full. */
    static FleetCaches start(
            KubernetesClient client, String namespace, GpuCache gpus, CatalogCache catalogs, Live<Features> features) {
        var claims = new ClaimCache(client);
        claims.start();
        var agents = new NodeAgentCache(client, namespace);
        agents.start();
        var nodes = new NodeCache(client, catalogs.vendors()::among);
        nodes.start();
        var taints = new TaintRuleCache(client, features);
        taints.start();
        var holds = new HoldCache(client);
        holds.start();
        var snapshots = SnapshotCache.of(gpus, claims, agents, nodes, holds, taints.current());
        var pendingPods = new PendingPods(client);
        pendingPods.start();
        var boundPods = new BoundPods(client);
        boundPods.start();
        var capacity = new CapacityCache(catalogs.current());
        capacity.start(snapshots);
        return new FleetCaches(
                claims,
                nodes,
                holds,
                snapshots,
                pendingPods,
                boundPods,
                capacity,
                new UsageCache(agents::metricsServers));
    }
}
