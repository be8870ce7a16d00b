package io.kerf.node.hardware;

import static java.util.Objects.requireNonNull;

import io.kerf.api.adapter.Adapter;
import io.kerf.api.adapter.AdapterException;
import io.kerf.api.adapter.Vendor;
import io.kerf.api.device.PciAddress;
import io.kerf.node.time.Deadline;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeoutException;
import java.util.function.Predicate;

/** Hands out GPUs to one user at a time. There is no other way to an adapter. */
public final class Cards {
    private final Vendors vendors;
    private final Predicate<Vendor> underMaintenance;
    private final Path lockDirectory;
    private final Duration callTimeout;
    private final Map<PciAddress, CardLock> locks = new ConcurrentHashMap<>();
    private final Map<PciAddress, Lane> lanes = new ConcurrentHashMap<>();

    // Platform threads: a native call that hangs would take a virtual thread's carrier with it.
    private final ExecutorService threads = Executors.newCachedThreadPool(
            Thread.ofPlatform().daemon().name("adapter-", 0).factory());
    private final Map<Vendor, Driver> drivers = new HashMap<>();

    private record Driver(Connection connection, Lane lane) {}

    public Cards(Vendors vendors, Predicate<Vendor> underMaintenance, Path lockDirectory, Duration callTimeout) {
        this.vendors = vendors;
        this.underMaintenance = underMaintenance;
        this.lockDirectory = lockDirectory;
        this.callTimeout = callTimeout;
        for (Adapter adapter : vendors.adapters()) {
            Lane lane = new Lane("the %s driver".formatted(adapter.vendor().name()), threads, callTimeout);
            drivers.put(adapter.vendor(), new Driver(new Connection(adapter), lane));
        }
    }

    public Vendors vendors() {
        return vendors;
    }

    /**
     * Locks in address order, so that two claims never wait for each other. The deadline also binds every call. Work that
     * a maintenance has overtaken is refused here, or it would take up a driver that has been reported as let go.
     */
    public LockedCards lock(Collection<PciAddress> addresses, Deadline deadline) throws IOException, TimeoutException {
        LockedCards locked = lockToFinish(addresses, deadline);
        for (PciAddress address : addresses) {
            if (underMaintenance.test(locked.get(address).vendor())) {
                locked.close();
                throw new IOException("the driver of GPU %s is under maintenance".formatted(address));
            }
        }
        return locked;
    }

    /** For work that must end even during a maintenance, such as a release. */
    public LockedCards lockToFinish(Collection<PciAddress> addresses, Deadline deadline)
            throws IOException, TimeoutException {
        LockedCards locked = new LockedCards();
        try {
            for (PciAddress address : new TreeSet<>(addresses)) {
                locked.add(lock(address, deadline));
            }
            return locked;
        } catch (IOException | TimeoutException | RuntimeException e) {
            locked.close();
            throw e;
        }
    }

    private LockedCard lock(PciAddress address, Deadline deadline) throws IOException, TimeoutException {
        CardLock lock = locks.computeIfAbsent(address, _ -> new CardLock(lockDirectory.resolve(address.dashed())));
        try {
            if (lock.acquire(deadline)) {
                Lane lane = lanes.computeIfAbsent(address, _ -> new Lane("GPU " + address, threads, callTimeout));
                return new LockedCard(
                        address, lock, lane, driver(vendors.of(address)).connection(), deadline);
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        throw new TimeoutException("GPU %s stayed busy with other work until the deadline".formatted(address));
    }

    /** Lets go of the vendor's driver, or returns false while one of its GPUs is locked or a call is running. Any later call takes it up again. */
    public boolean disconnect(Vendor vendor) throws AdapterException {
        Driver driver = driver(vendor);
        synchronized (driver) {
            return driver.lane().call("disconnect", Deadline.after(callTimeout), driver.connection()::dropIfIdle);
        }
    }

    private Driver driver(Vendor vendor) {
        return requireNonNull(drivers.get(vendor));
    }
}
