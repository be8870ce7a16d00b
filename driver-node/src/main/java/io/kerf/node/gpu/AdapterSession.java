package io.kerf.node.gpu;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.kerf.api.adapter.Adapter;
import io.kerf.api.adapter.AdapterException;
import io.kerf.api.adapter.Fault;
import io.kerf.api.adapter.Vendor;
import io.kerf.api.device.PciAddress;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListSet;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The adapter's hold on the vendor's driver, which must not be dropped under a call. */
final class AdapterSession {
    private static final Logger LOG = LoggerFactory.getLogger(AdapterSession.class);

    /** How long other GPUs' calls wait, first for those that run to end and then for an unbind. */
    private static final Duration PAUSE = Duration.ofSeconds(4);

    private final Adapter adapter;

    /** Fair, so that a row of unbinds starves no GPU's calls. */
    private final ReadWriteLock calls = new ReentrantReadWriteLock(true);

    private final AtomicInteger lockedGpus = new AtomicInteger();
    private final Object unbinds = new Object();
    private final Set<PciAddress> watched = new ConcurrentSkipListSet<>();
    private final Map<PciAddress, List<Fault>> unread = new ConcurrentHashMap<>();

    /** True at first, since an adapter in another container may still hold the driver for an earlier kerf-node. */
    private volatile boolean open = true;

    /** The last round of {@link #pollWatched}. While it runs, the driver is in use. */
    private volatile @Nullable FutureTask<Boolean> poll;

    interface Call<T> {
        T on(Adapter adapter) throws AdapterException;
    }

    AdapterSession(Adapter adapter) {
        this.adapter = adapter;
    }

    Vendor vendor() {
        return adapter.vendor();
    }

    /** Whoever has locked a GPU may be between two calls, so the driver counts as in use until {@link #leave}. */
    void enter() {
        lockedGpus.incrementAndGet();
    }

    void leave() {
        lockedGpus.decrementAndGet();
    }

    <T> T use(Call<T> call) throws AdapterException {
        calls.readLock().lock();
        try {
            open = true;
            return call.on(adapter);
        } finally {
            calls.readLock().unlock();
        }
    }

    /** For a call that is no reason to take up the driver. It waits for nothing. */
    <T> Optional<T> useIfOpen(Call<T> call) throws AdapterException, InterruptedException {
        // Without a timeout, the attempt would overtake an unbind that waits.
        if (!calls.readLock().tryLock(0, MILLISECONDS)) {
            return Optional.empty();
        }
        try {
            return open ? Optional.of(call.on(adapter)) : Optional.empty();
        } finally {
            calls.readLock().unlock();
        }
    }

    /** Does nothing if the adapter has not been used since the last time, or is in use now. True if none is left. */
    boolean dropIfIdle() {
        if (lockedGpus.get() > 0) {
            return false;
        }
        if (open && calls.writeLock().tryLock()) {
            try {
                if (!isPolling()) {
                    adapter.disconnect();
                    open = false;
                    watched.clear();
                }
            } finally {
                calls.writeLock().unlock();
            }
        }
        return !open;
    }

    /** Includes those that {@link #without} took, to save them. */
    List<Fault> newFaults(PciAddress gpu) throws AdapterException {
        return use(_ -> {
            keepFaults(gpu);
            return requireNonNull(unread.remove(gpu));
        });
    }

    void keepFaults(PciAddress gpu) throws AdapterException {
        watched.add(gpu);
        unread.merge(
                gpu,
                adapter.newFaults(gpu),
                (earlier, later) ->
                        Stream.concat(earlier.stream(), later.stream()).toList());
    }

    /**
     * Checks and unbinds while the adapter has no hold on the driver, since a vendor's library keeps every GPU open that it
     * has found. The other GPUs' watch is back before this returns, also if the unbind blocks.
     */
    void without(PciAddress gpu, KernelCall check, KernelCall unbind) throws Exception {
        FutureTask<Boolean> unbinding = new FutureTask<>(() -> {
            unbind.run();
            return true;
        });
        paused(gpu, () -> {
            check.run();
            Thread.ofPlatform().daemon().name("unbind " + gpu).start(unbinding);
            try {
                unbinding.get(PAUSE.toMillis(), MILLISECONDS);
            } catch (ExecutionException | TimeoutException e) {
                LOG.debug("GPU {} is not unbound yet: {}", gpu, e.toString());
            }
        });
        try {
            unbinding.get();
        } catch (ExecutionException e) {
            throw e.getCause() instanceof Exception failure ? failure : e;
        }
    }

    /** Disconnects, and keeps every call out until the work is done. */
    void paused(PciAddress gpu, KernelCall work) throws AdapterException, IOException, InterruptedException {
        synchronized (unbinds) {
            if (!calls.writeLock().tryLock(PAUSE.toMillis(), MILLISECONDS)) {
                throw heldByAnotherCall(gpu);
            }
            try {
                if (isPolling() || !pollWatched()) {
                    throw heldByAnotherCall(gpu);
                }
                watched.remove(gpu);
                adapter.disconnect();
                try {
                    work.run();
                } finally {
                    pollWatched();
                }
            } finally {
                calls.writeLock().unlock();
            }
        }
    }

    private AdapterException heldByAnotherCall(PciAddress gpu) {
        return new AdapterException(
                AdapterException.Reason.BUSY,
                "cannot let go of the %s driver for the sake of GPU %s: a call about another GPU has not returned"
                        .formatted(vendor().name(), gpu));
    }

    private boolean isPolling() {
        FutureTask<Boolean> last = poll;
        return last != null && !last.isDone();
    }

    /**
     * Before a disconnect this saves what the watch has seen, and after one it starts the watch again. A GPU that hangs
     * meanwhile must not keep every other waiting, so the round is then left behind, and the answer is false.
     */
    private boolean pollWatched() throws InterruptedException {
        AtomicBoolean wanted = new AtomicBoolean(true);
        FutureTask<Boolean> round = new FutureTask<>(() -> {
            for (PciAddress gpu : watched) {
                try {
                    if (wanted.get()) {
                        keepFaults(gpu);
                    }
                } catch (AdapterException e) {
                    LOG.debug("GPU {} is left to its next inspection: {}", gpu, e.getMessage());
                }
            }
            return true;
        });
        poll = round;
        Thread.ofPlatform().daemon().name("poll " + vendor().name()).start(round);
        try {
            return round.get(PAUSE.toMillis(), MILLISECONDS);
        } catch (TimeoutException e) {
            return false;
        } catch (ExecutionException e) {
            throw e.getCause() instanceof RuntimeException failure ? failure : new IllegalStateException(e);
        } finally {
            wanted.set(false);
        }
    }
}
