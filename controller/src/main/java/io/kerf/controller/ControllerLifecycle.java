package io.kerf.controller;

import io.fabric8.kubernetes.client.KubernetesClient;
import io.kerf.controller.metrics.ControllerMetrics;
import io.kerf.controller.preparation.PreparationReconciler;
import io.kerf.controller.visibility.server.ApiServiceReconciler;
import io.kerf.controller.webhook.server.CertificateReconciler;
import io.kerf.controller.webhook.server.CertificateReconciler.Caller;
import io.kerf.controller.webhook.server.ServingCertificate;
import io.kerf.controller.webhook.server.SuppliedCertificate;
import io.kerf.kube.runtime.WorkQueue;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.time.InstantSource;
import java.util.EnumSet;
import java.util.Set;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What a replica goes through in either mode: it gets a certificate, becomes ready, may lead, and stops. */
final class ControllerLifecycle {
    private static final Logger LOG = LoggerFactory.getLogger(ControllerLifecycle.class);
    private static final Duration LEASE = Duration.ofSeconds(15);
    private static final Duration LAST_RUNS = Duration.ofSeconds(2);

    private final KubernetesClient client;
    private final ControllerOptions options;
    private final ControllerMetrics metrics;
    private volatile Runnable lastWrites = () -> {};

    ControllerLifecycle(KubernetesClient client, ControllerOptions options, ControllerMetrics metrics) {
        this.client = client;
        this.options = options;
        this.metrics = metrics;
    }

    /** What a leader writes after its queues have stopped. */
    void setLastWrites(Runnable writes) {
        lastWrites = writes;
    }

    /** Returns once there is one. */
    Supplier<ServingCertificate> certificates() {
        Set<Caller> callers = EnumSet.allOf(Caller.class);
        callers.removeIf(caller -> !(caller == Caller.WEBHOOKS ? options.dra : options.visibility.enabled));
        Supplier<ServingCertificate> certificates = options.certificateSecret.isEmpty()
                ? new CertificateReconciler(client, options.namespace, callers).start()
                : new SuppliedCertificate(client, options.namespace, options.certificateSecret, callers).start();
        metrics.reportCertificate(
                () -> certificates.get().certificate().getNotAfter().toInstant());
        return certificates;
    }

    /** Answers the kubelet's probes, and takes part in the leader election. */
    Leadership becomeReady(Runnable stopWebhooks) throws IOException {
        var leadership = new Leadership(client, options.namespace, options.podName, LEASE, ControllerLifecycle::halt);
        new ControllerProbes(InstantSource.system(), leadership::reachesApiServer)
                .serve(new InetSocketAddress(options.healthPort));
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
    void serve(Leadership leadership, Runnable startWriters) throws InterruptedException {
        leadership.lead(() -> {
            metrics.lead();
            new PreparationReconciler(client, options.namespace, InstantSource.system()).start();
            if (options.visibility.enabled) {
                metrics.reportVisibilityApi(new ApiServiceReconciler(client).start()::isAvailable);
            }
            startWriters.run();
        });
        Thread.currentThread().join();
    }

    /** Ending the process is the one sure way to stop writing; the kubelet starts it again as a follower. */
    private static void halt() {
        LOG.error("The lease is lost, or could not be renewed in time; stopping");
        Runtime.getRuntime().halt(1);
    }
}
