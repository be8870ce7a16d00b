package io.kerf.controller;

import io.fabric8.kubernetes.client.KubernetesClient;
import io.kerf.controller.cache.GpuCache;
import io.kerf.controller.cache.SnapshotCache;
import io.kerf.controller.eviction.DrainReconciler;
import io.kerf.controller.eviction.Evictor;
import io.kerf.controller.eviction.LostSandboxReconciler;
import io.kerf.controller.gpuquota.GpuQuotaWithdrawal;
import io.kerf.controller.hold.HoldTaints;
import io.kerf.controller.hooks.DraObjects;
import io.kerf.controller.visibility.server.VisibilityHandler;
import io.kerf.controller.webhook.policy.ReplicaLimits;
import io.kerf.controller.webhook.server.WebhookServer;
import io.kerf.kube.runtime.WorkQueue;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.security.GeneralSecurityException;
import java.util.Map;
import java.util.Optional;

/** Wires Device Plugin mode, in which the leader only evicts pods and clears up after DRA mode. */
record DevicePluginController(KubernetesClient client, ControllerOptions options, ControllerLifecycle lifecycle) {
    /** Until the process ends. */
    void run() throws IOException, GeneralSecurityException, InterruptedException {
        var gpus = new GpuCache(client);
        gpus.start();
        Optional<VisibilityHandler> api = options.visibility.handler(client);
        Runnable stopServer = api.isEmpty()
                ? () -> {}
                : new WebhookServer(new InetSocketAddress(options.webhookPort), lifecycle.certificates(), Map.of(), api)
                        ::close;
        Leadership leadership = lifecycle.becomeReady(stopServer);
        api.ifPresent(handler -> handler.answerBy(options.visibility.forDevicePlugin(client, options.namespace, gpus)));
        lifecycle.serve(leadership, () -> lead(gpus));
    }

    private void lead(GpuCache gpus) {
        var snapshots = SnapshotCache.ofGpusAlone(gpus);
        var evictor = new Evictor(client);
        snapshots.run("drains", 2, new DrainReconciler(client, evictor));
        new LostSandboxReconciler(client, snapshots, evictor).start();
        ReplicaLimits.start(client);
        new WorkQueue("retreat", 1, _ -> DraObjects.delete(client)).add("what DRA mode left");
        new WorkQueue("gpu-quotas", 1, _ -> GpuQuotaWithdrawal.run(client, "a GPUQuota needs dra.enabled=true"))
                .add("all");
        new WorkQueue("holds", 1, _ -> HoldTaints.withdrawAll(client)).add("all");
    }
}
