package io.kerf.adapter.nvidia.mps;

import static java.lang.System.Logger.Level.INFO;
import static java.lang.System.Logger.Level.WARNING;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.kerf.adapter.nvidia.mps.DaemonState.Waiter;
import io.kerf.adapter.nvidia.process.Program;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import org.jspecify.annotations.Nullable;

/** Keeps one folder's daemon as ordered. All its work is on one thread, which has the daemon's mount namespace. */
final class DaemonRunner {
    private static final System.Logger LOG = System.getLogger(DaemonRunner.class.getName());
    private static final Duration PERIOD = Duration.ofMillis(500);
    private static final Path PROC = Path.of("/proc");

    private record Running(Program order, Daemon daemon, Closeable sharedMemory) {}

    private interface Step {
        void run() throws IOException;
    }

    private final String name;
    private final DaemonFolder folder;
    private final Mounts mounts;
    private final ScheduledExecutorService thread;
    private @Nullable Running running;
    private List<Waiter> waiters = List.of();
    private String lastOutcome = SupervisorProtocol.OK;

    DaemonRunner(String name, DaemonFolder folder, Mounts mounts) {
        this.name = name;
        this.folder = folder;
        this.mounts = mounts;
        thread = Executors.newSingleThreadScheduledExecutor(
                Thread.ofPlatform().daemon().name(name).factory());
    }

    DaemonRunner start() {
        var _ = thread.scheduleWithFixedDelay(() -> outcome(this::tend), 0, PERIOD.toMillis(), MILLISECONDS);
        return this;
    }

    /** Completes with the answer for kerf-node. */
    CompletableFuture<String> prove() {
        return CompletableFuture.supplyAsync(() -> outcome(this::serve), thread);
    }

    /** Ends the daemon and this keeper. */
    CompletableFuture<String> dismiss() {
        return CompletableFuture.supplyAsync(
                () -> {
                    thread.shutdown();
                    return outcome(this::stop);
                },
                thread);
    }

    /** A daemon that lives is left alone: its clients' work would end with it. */
    private void tend() throws IOException {
        if (!folder.hasOrder()) {
            stop();
        } else if (running != null && running.daemon().isAlive()) {
            running.daemon().watch();
            list(running.daemon().waiters());
        } else {
            serve();
        }
    }

    private void list(List<Waiter> now) throws IOException {
        if (!now.equals(waiters)) {
            folder.waiting().write(now, PROC);
            waiters = now;
        }
    }

    private void serve() throws IOException {
        Optional<Program> order = folder.order();
        if (running != null && !running.daemon().listens()) {
            LOG.log(WARNING, name + ": the daemon is gone: " + running.daemon().lastWords());
            stop();
        }
        if (running != null && !order.equals(Optional.of(running.order()))) {
            stop();
        }
        if (order.isPresent()) {
            if (running == null) {
                running = launch(order.get());
            }
            running.daemon().proveServer();
        }
    }

    private Running launch(Program order) throws IOException {
        folder.clearPipes();
        folder.waiting().write(List.of(), PROC);
        Closeable sharedMemory = mounts.useAsSharedMemory(folder.sharedMemory());
        try {
            Daemon daemon = Daemon.start(order, folder);
            LOG.log(
                    INFO,
                    name + ": started the daemon, for " + (daemon.isMultiUser() ? "all users" : "one user at a time"));
            return new Running(order, daemon, sharedMemory);
        } catch (IOException e) {
            sharedMemory.close();
            throw e;
        }
    }

    private void stop() throws IOException {
        Running ending = running;
        running = null;
        if (ending != null) {
            try (var _ = ending.sharedMemory()) {
                ending.daemon().close();
            }
            LOG.log(INFO, name + ": stopped the daemon");
            list(List.of());
        }
    }

    /** A failure that repeats is logged once. */
    private String outcome(Step step) {
        String outcome = SupervisorProtocol.OK;
        try {
            step.run();
        } catch (IOException | RuntimeException e) {
            outcome = MpsException.describe(e);
            if (!outcome.equals(lastOutcome)) {
                LOG.log(WARNING, name + ": " + outcome);
            }
        }
        lastOutcome = outcome;
        return outcome;
    }
}
