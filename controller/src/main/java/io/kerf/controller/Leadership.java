package io.kerf.controller;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.extended.leaderelection.LeaderCallbacks;
import io.fabric8.kubernetes.client.extended.leaderelection.LeaderElectionConfigBuilder;
import io.fabric8.kubernetes.client.extended.leaderelection.LeaderElector;
import io.fabric8.kubernetes.client.extended.leaderelection.resourcelock.LeaderElectionRecord;
import io.fabric8.kubernetes.client.extended.leaderelection.resourcelock.LeaseLock;
import io.kerf.kube.runtime.Clients;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** This replica's candidacy for the lease that lets one replica write. */
final class Leadership {
    private static final Logger LOG = LoggerFactory.getLogger(Leadership.class);
    private static final String NAME = "kerf-controller";

    private final Duration renewDeadline;
    private final LeaderElector elector;
    private final CompletableFuture<Void> won = new CompletableFuture<>();
    private final CompletableFuture<Void> lost = new CompletableFuture<>();
    private final CompletableFuture<?> term;
    private volatile CompletableFuture<Void> renewal = new CompletableFuture<>();
    private volatile Instant lastRead = Instant.MIN;
    private volatile boolean resigned;
    private final ReentrantLock starting = new ReentrantLock();

    /** {@code onLoss} must end all writing at once. It runs before the lease can pass to another replica. */
    Leadership(KubernetesClient client, String namespace, String identity, Duration lease, Runnable onLoss) {
        renewDeadline = lease.multipliedBy(4).dividedBy(5);
        var _ = lost.thenRun(onLoss);
        // The elector has its own pace of retries.
        elector = Clients.withoutRetries(client)
                .leaderElector()
                .withConfig(new LeaderElectionConfigBuilder()
                        .withName(NAME)
                        .withLock(new TimedLock(namespace, identity))
                        .withLeaseDuration(lease)
                        .withRenewDeadline(renewDeadline)
                        .withRetryPeriod(renewDeadline.dividedBy(6))
                        .withLeaderCallbacks(new LeaderCallbacks(
                                () -> won.complete(null), this::lose, leader -> LOG.info("The leader is {}", leader)))
                        .build())
                .build();
        term = elector.start();
        var _ = term.whenComplete((_, _) -> lose());
    }

    /** The elector looks at its deadline only between requests, and one request can outlast the lease. */
    private final class TimedLock extends LeaseLock {
        TimedLock(String namespace, String identity) {
            super(namespace, NAME, identity);
        }

        @Override
        public synchronized @Nullable LeaderElectionRecord get(KubernetesClient client) {
            LeaderElectionRecord stored = super.get(client);
            lastRead = Instant.now();
            return stored;
        }

        @Override
        public synchronized void create(KubernetesClient client, LeaderElectionRecord written) {
            super.create(client, written);
            renewed(written);
        }

        @Override
        public synchronized void update(KubernetesClient client, LeaderElectionRecord written) {
            super.update(client, written);
            renewed(written);
        }

        private void renewed(LeaderElectionRecord written) {
            Duration left = Duration.between(
                    Instant.now(), written.getRenewTime().toInstant().plus(renewDeadline));
            renewal.cancel(false);
            renewal = new CompletableFuture<Void>().completeOnTimeout(null, left.toNanos(), NANOSECONDS);
            var _ = renewal.thenRun(Leadership.this::lose);
        }
    }

    private void lose() {
        if (!resigned) {
            lost.complete(null);
        }
    }

    /** The IP address of the pod that holds the lease, as the API server has it. */
    static Optional<String> leaderIp(KubernetesClient client, String namespace) {
        return Optional.ofNullable(
                        client.leases().inNamespace(namespace).withName(NAME).get())
                .map(lease -> lease.getSpec().getHolderIdentity())
                .filter(holder -> !holder.isEmpty())
                .map(holder ->
                        client.pods().inNamespace(namespace).withName(holder).get())
                .map(pod -> pod.getStatus().getPodIP());
    }

    /** Whether the lease could be read just now, as every replica tries to do all the time. */
    boolean reachesApiServer() {
        return lastRead.isAfter(Instant.now().minus(renewDeadline));
    }

    /** Waits for the lease, and then starts the writers. */
    void lead(Runnable startWriters) {
        won.join();
        starting.lock();
        try {
            startWriters.run();
        } finally {
            starting.unlock();
        }
    }

    /**
     * Hands the lease back, so that the other replica need not wait for it to expire. It is left to expire if a writer
     * may still be at work: {@code stopWriters} tells whether all have stopped.
     */
    void resign(BooleanSupplier stopWriters) {
        // The lock is never given back, so no writer starts after this.
        if (lockOutStart() && stopWriters.getAsBoolean()) {
            resigned = true;
            term.cancel(true);
            elector.release();
        }
    }

    private boolean lockOutStart() {
        try {
            return starting.tryLock(renewDeadline.dividedBy(2).toNanos(), NANOSECONDS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            return false;
        }
    }
}
