package io.kerf.kube.runtime;

import io.fabric8.kubernetes.client.KubernetesClientException;
import java.net.HttpURLConnection;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs a reconciler for each key that is added: never twice at once for one key, once for any number of additions
 * while it waits, and again with growing pauses after a failure.
 */
@PerformsIo
public final class WorkQueue implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(WorkQueue.class);
    private static final Duration FIRST_PAUSE = Duration.ofMillis(50);
    private static final Duration LONGEST_PAUSE = Duration.ofSeconds(15);

    /** As in client-go, a queue is measured by being made, so that none can be forgotten. */
    private static final Set<WorkQueue> OPEN = ConcurrentHashMap.newKeySet();

    private final String name;
    private final Function<String, Optional<Duration>> reconciler;
    private final ScheduledExecutorService workers;
    private final Set<String> waiting = new HashSet<>();
    private final Map<String, Instant> running = new HashMap<>();
    private final Map<String, ScheduledFuture<?>> timers = new HashMap<>();
    private final Map<String, Duration> pauses = new HashMap<>();

    private long runs;
    private long failures;
    private Duration worked = Duration.ZERO;

    /**
     * What a queue has done since it was made.
     *
     * @param depth how many keys wait for a worker now
     */
    public record Stats(String name, int depth, long runs, long failures, Duration worked) {
        private Stats plus(Stats other) {
            return new Stats(
                    name, depth + other.depth, runs + other.runs, failures + other.failures, worked.plus(other.worked));
        }
    }

    public WorkQueue(String name, int threads, Consumer<String> reconciler) {
        this(
                key -> {
                    reconciler.accept(key);
                    return Optional.empty();
                },
                name,
                threads);
    }

    /** For a reconciler that returns how soon it wants its key again. */
    public static WorkQueue requeuing(String name, int threads, Function<String, Optional<Duration>> reconciler) {
        return new WorkQueue(reconciler, name, threads);
    }

    private WorkQueue(Function<String, Optional<Duration>> reconciler, String name, int threads) {
        this.name = name;
        this.reconciler = reconciler;
        workers = Executors.newScheduledThreadPool(
                threads, Thread.ofPlatform().name(name + "-", 1).daemon().factory());
        OPEN.add(this);
    }

    /** Those of every open queue in the process. Namesakes are added up, since a metric can have each label only once. */
    public static List<Stats> allStats() {
        return List.copyOf(OPEN.stream()
                .map(WorkQueue::stats)
                .collect(Collectors.toMap(Stats::name, stats -> stats, Stats::plus))
                .values());
    }

    /** The runs that have not ended, in every open queue. No two runs read alike. */
    public static List<String> allRunning() {
        return OPEN.stream().flatMap(queue -> queue.running().stream()).toList();
    }

    private synchronized List<String> running() {
        return running.entrySet().stream()
                .map(run -> "the queue %s has been at %s since %s".formatted(name, run.getKey(), run.getValue()))
                .toList();
    }

    /** Closes every open queue, and tells whether their runs have all ended in that time. */
    public static boolean closeAll(Duration patience) {
        List<WorkQueue> queues = List.copyOf(OPEN);
        queues.forEach(WorkQueue::close);
        long deadline = System.nanoTime() + patience.toNanos();
        return queues.stream().allMatch(queue -> queue.hasEndedBy(deadline));
    }

    private boolean hasEndedBy(long deadline) {
        try {
            return workers.awaitTermination(deadline - System.nanoTime(), TimeUnit.NANOSECONDS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            return false;
        }
    }

    private synchronized Stats stats() {
        return new Stats(name, waiting.size(), runs, failures, worked);
    }

    public synchronized void add(String key) {
        if (waiting.add(key) && !running.containsKey(key)) {
            schedule(() -> run(key), Duration.ZERO);
        }
    }

    /** A key has one timer, set to the earliest time asked for. A run that comes too early must ask again. */
    public synchronized void addAfter(String key, Duration delay) {
        ScheduledFuture<?> timer = timers.get(key);
        if (workers.isShutdown() || (timer != null && timer.getDelay(TimeUnit.NANOSECONDS) <= delay.toNanos())) {
            return;
        }
        if (timer != null) {
            timer.cancel(false);
        }
        timers.put(key, workers.schedule(() -> ring(key), delay.toNanos(), TimeUnit.NANOSECONDS));
    }

    private synchronized void ring(String key) {
        timers.remove(key);
        add(key);
    }

    /** Adds the key after each period, for good. */
    public void addEvery(String key, Duration period) {
        schedule(
                () -> {
                    add(key);
                    addEvery(key, period);
                },
                period);
    }

    private void run(String key) {
        synchronized (this) {
            waiting.remove(key);
            running.put(key, Instant.now());
        }
        long began = System.nanoTime();
        try {
            reconciler.apply(key).ifPresent(delay -> addAfter(key, delay));
            synchronized (this) {
                pauses.remove(key);
            }
        } catch (RuntimeException | Error e) {
            // The executor would swallow an Error without a word.
            retry(key, e);
        } finally {
            synchronized (this) {
                runs++;
                worked = worked.plusNanos(System.nanoTime() - began);
                running.remove(key);
                if (waiting.contains(key)) {
                    schedule(() -> run(key), Duration.ZERO);
                }
            }
        }
    }

    private synchronized void retry(String key, Throwable cause) {
        if (workers.isShutdown()) {
            return;
        }
        failures++;
        switch (cause) {
            // A conflict means that a cache was a moment behind, which is routine.
            case KubernetesClientException e
            when e.getCode() == HttpURLConnection.HTTP_CONFLICT -> LOG.debug("{} {}: {}", name, key, e.getMessage());
            case KubernetesClientException e -> LOG.warn("{} {} will be retried: {}", name, key, e.getMessage());
            default -> LOG.error("{} {} will be retried", name, key, cause);
        }
        Duration pause = pauses.getOrDefault(key, FIRST_PAUSE);
        Duration doubled = pause.multipliedBy(2);
        pauses.put(key, doubled.compareTo(LONGEST_PAUSE) < 0 ? doubled : LONGEST_PAUSE);
        addAfter(key, pause);
    }

    private synchronized void schedule(Runnable task, Duration delay) {
        if (!workers.isShutdown()) {
            var _ = workers.schedule(task, delay.toNanos(), TimeUnit.NANOSECONDS);
        }
    }

    @Override
    public synchronized void close() {
        OPEN.remove(this);
        workers.shutdownNow();
    }
}
