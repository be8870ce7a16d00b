package io.kerf.node.gpu;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.kerf.api.adapter.Adapter;
import io.kerf.api.adapter.AdapterException;
import io.kerf.api.adapter.Vendor;
import io.kerf.api.device.PciAddress;
import io.kerf.node.checkpoint.Checkpoint;
import io.kerf.node.time.Clock;
import io.kerf.node.time.Deadline;
import java.io.IOException;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeoutException;
import java.util.function.Function;
import java.util.function.Predicate;

/** Hands out GPUs to one user at a time. There is no other way to an adapter. */
public final class GpuLocks {
    /** Longer than any work that has each of its calls bound by their timeout. */
    private static final Duration UNBOUND = Duration.ofHours(1);

    private final AdapterRegistry vendors;
    private final Predicate<Vendor> underMaintenance;
    private final Clock clock;
    private volatile boolean stopping;
    private final Duration callTimeout;
    private final Map<PciAddress, Semaphore> locks = new ConcurrentHashMap<>();
    private final Map<PciAddress, GpuExecutor> executors = new ConcurrentHashMap<>();

    // Platform threads: a native call that hangs would take a virtual thread's carrier with it.
    private final ExecutorService threads = Executors.newCachedThreadPool(
            Thread.ofPlatform().daemon().name("adapter-", 0).factory());
    private final Map<Vendor, Driver> drivers = new HashMap<>();

    private record Driver(AdapterSession session, GpuExecutor executor) {}

    public GpuLocks(AdapterRegistry vendors, Predicate<Vendor> underMaintenance, Duration callTimeout, Clock clock) {
        this.vendors = vendors;
        this.underMaintenance = underMaintenance;
        this.clock = clock;
        this.callTimeout = callTimeout;
        for (Adapter adapter : vendors.adapters()) {
            GpuExecutor executor = new GpuExecutor(
                    "the %s driver".formatted(adapter.vendor().name()), threads, callTimeout, clock, () -> stopping);
            drivers.put(adapter.vendor(), new Driver(new AdapterSession(adapter), executor));
        }
    }

    /**
     * Locks in address order, so that two claims never wait for each other. The deadline also binds every call. Work that
     * a maintenance has overtaken is refused here, or it would take up a driver that has been reported as let go.
     */
    public LockedGpuSet lock(Collection<PciAddress> addresses, Deadline deadline) throws IOException, TimeoutException {
        return unlessUnderMaintenance(lockAll(addresses, vendors::of, deadline, deadline), addresses);
    }

    /** For a health check. The wait for the lock takes no time from its calls, whose failure would condemn the GPU. */
    public LockedGpuSet lockToInspect(PciAddress address, Duration wait) throws IOException, TimeoutException {
        List<PciAddress> one = List.of(address);
        return unlessUnderMaintenance(
                lockAll(one, vendors::of, Deadline.after(wait, clock), Deadline.after(UNBOUND)), one);
    }

    private LockedGpuSet unlessUnderMaintenance(LockedGpuSet locked, Collection<PciAddress> addresses)
            throws IOException {
        for (PciAddress address : addresses) {
            if (underMaintenance.test(locked.get(address).vendor())) {
                locked.close();
                throw new IOException("the driver of GPU %s is under maintenance".formatted(address));
            }
        }
        return locked;
    }

    /** For work that must end even during a maintenance. */
    public LockedGpuSet lockToFinish(Collection<PciAddress> addresses, Deadline deadline) throws TimeoutException {
        return lockAll(addresses, vendors::of, deadline, deadline);
    }

    /** The same for a release. Its calls go to the adapter that prepared each GPU, whatever is in that socket now. */
    public LockedGpuSet lockToRelease(Checkpoint checkpoint, Deadline deadline) throws TimeoutException {
        return lockAll(
                checkpoint.gpus(),
                address -> checkpoint.vendorOf(address).flatMap(vendors::find).orElseGet(() -> vendors.of(address)),
                deadline,
                deadline);
    }

    private LockedGpuSet lockAll(
            Collection<PciAddress> addresses, Function<PciAddress, Vendor> vendorOf, Deadline wait, Deadline calls)
            throws TimeoutException {
        LockedGpuSet locked = new LockedGpuSet();
        try {
            for (PciAddress address : new TreeSet<>(addresses)) {
                AdapterSession session = driver(vendorOf.apply(address)).session();
                GpuExecutor executor = executors.computeIfAbsent(
                        address, _ -> new GpuExecutor("GPU " + address, threads, callTimeout, clock, () -> stopping));
                locked.add(new LockedGpu(address, acquire(address, wait), executor, session, calls));
            }
            return locked;
        } catch (TimeoutException | RuntimeException e) {
            locked.close();
            throw e;
        }
    }

    private Semaphore acquire(PciAddress address, Deadline deadline) throws TimeoutException {
        Semaphore lock = locks.computeIfAbsent(address, _ -> new Semaphore(1, true));
        try {
            if (!stopping && !deadline.hasPassed() && lock.tryAcquire(deadline.remainingNanos(), NANOSECONDS)) {
                return lock;
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        throw new TimeoutException("GPU %s stayed busy with other work until the deadline".formatted(address));
    }

    /** Refuses every further call and lock, and waits for the work that has a GPU. False if some outlasts the deadline. */
    public boolean stop(Deadline deadline) {
        stopping = true;
        try {
            for (Semaphore lock : locks.values()) {
                if (!lock.tryAcquire(deadline.remainingNanos(), NANOSECONDS)) {
                    return false;
                }
                lock.release();
            }
            return true;
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            return false;
        }
    }

    /** Lets go of the vendor's driver, or returns false while one of its GPUs is locked or a call is running. Any later call takes it up again. */
    public boolean disconnect(Vendor vendor) throws AdapterException {
        Driver driver = driver(vendor);
        synchronized (driver) {
            return driver.executor().call("disconnect", Deadline.after(UNBOUND), driver.session()::dropIfIdle);
        }
    }

    private Driver driver(Vendor vendor) {
        return requireNonNull(drivers.get(vendor));
    }
}
