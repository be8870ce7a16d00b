package io.kerf.controller;

import io.fabric8.kubernetes.client.KubernetesClient;
import io.kerf.controller.cache.GpuCache;
import io.kerf.controller.cache.Live;
import io.kerf.controller.gpuclass.CatalogCache;
import io.kerf.controller.gpuclass.EarlierVendors;
import io.kerf.controller.metrics.ControllerMetrics;
import io.kerf.controller.packing.PackingCache;
import io.kerf.controller.scheduler.FeatureProbe;
import io.kerf.controller.scheduler.Features;
import io.kerf.controller.visibility.server.VisibilityHandler;
import io.kerf.controller.webhook.Webhooks;
import io.kerf.controller.webhook.server.ServingCertificate;
import io.kerf.controller.webhook.server.WebhookServer;
import io.kerf.kube.runtime.WorkQueue;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.security.GeneralSecurityException;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Wires what every replica does in DRA mode: it serves the webhooks and the visibility API. */
record DraController(
        KubernetesClient client, ControllerOptions options, ControllerMetrics metrics, ControllerLifecycle lifecycle) {
    private static final Logger LOG = LoggerFactory.getLogger(DraController.class);
    private static final String PROBE = "probe";

    /** Until the process ends. */
    void run() throws IOException, GeneralSecurityException, InterruptedException {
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
                options.namespace,
                options.vendor.mayBeEarlier().stream()
                        .flatMap(each -> gpus.objectsOf(each).stream())
                        .toList());
        var catalogs = new CatalogCache(client, gpus, features, options.vendor.settings(earlier.vendors()));
        catalogs.start();
        Supplier<ServingCertificate> certificates = lifecycle.certificates();
        var webhooks = new Webhooks(client, options.namespace, gpus, catalogs, options.tolerations, options.packing);
        Optional<VisibilityHandler> api = options.visibility.handler(client);
        WebhookServer server = webhooks.serve(
                new InetSocketAddress(options.webhookPort),
                certificates,
                api,
                () -> Leadership.leaderIp(client, options.namespace));
        Leadership leadership = lifecycle.becomeReady(server::close);
        // These take long in a large cluster, and pods can be admitted without them.
        FleetCaches fleet = FleetCaches.start(client, options.namespace, gpus, catalogs, features);
        if (options.packing) {
            var cache = new PackingCache(
                    catalogs.current(), fleet.capacity(), fleet.claims(), fleet.nodes(), fleet.boundPods());
            webhooks.pack(cache.start(), fleet.pendingPods());
        }
        api.ifPresent(handler -> handler.answerBy(
                VisibilityOptions.forDra(client, gpus, catalogs, fleet, webhooks, options.maxPartitionableNodes)));
        var leader = new DraLeader(client, options, metrics, features, gpus, catalogs, fleet, webhooks, lifecycle);
        lifecycle.serve(leadership, () -> leader.start(earlier, () -> probes.add(PROBE)));
    }
}
