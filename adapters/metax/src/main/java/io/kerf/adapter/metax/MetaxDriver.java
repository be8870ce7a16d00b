package io.kerf.adapter.metax;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.kerf.adapter.metax.MetaxDevices.Member;
import io.kerf.adapter.metax.mxsml.Mxsml;
import io.kerf.adapter.metax.mxsml.MxsmlException;
import io.kerf.adapter.metax.mxsml.MxsmlException.Code;
import io.kerf.api.adapter.AdapterException;
import io.kerf.api.adapter.AdapterException.Reason;
import io.kerf.api.device.PciAddress;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import org.jspecify.annotations.Nullable;

/**
 * Whichever MetaX driver is installed now.
 *
 * <p>libmxsml learns of new GPUs only by being initialized again, which voids its device ids. So calls share a lock that
 * reopening needs for itself, and reopening gives up rather than wait for a call that hangs.
 */
final class MetaxDriver {
    private static final int PATIENCE_MILLIS = 250;
    private static final State NOT_OPEN = new State.Closed("libmxsml is not open");

    private final HostFiles files;
    private final ReadWriteLock lock = new ReentrantReadWriteLock();

    private volatile State state = NOT_OPEN;
    private volatile boolean doubted;

    private sealed interface State {
        record Closed(String why) implements State {}

        record Open(Mxsml library, MetaxDevices devices) implements State {}
    }

    /** The message of its AdapterException is only the cause, to which {@link #attempt} adds the operation. */
    interface Operation<T extends @Nullable Object> {
        T run(Member gpu) throws MxsmlException, IOException, AdapterException;
    }

    MetaxDriver(HostFiles files) {
        this.files = files;
    }

    /** Runs an operation on a GPU, and words its failure for the user. */
    <T extends @Nullable Object> T attempt(String what, PciAddress gpu, Operation<T> operation)
            throws AdapterException {
        try {
            // A GPU that is with another driver is no reason to reopen the library.
            files.drmNodes(gpu);
            if (needsReopening(gpu)) {
                exclusively(() -> reopen(gpu));
            }
            lock.readLock().lock();
            try {
                return operation.run(find(gpu));
            } finally {
                lock.readLock().unlock();
            }
        } catch (MxsmlException e) {
            if (e.is(Code.SYSFS_ERROR, Code.INVALID_DEVICE_ID, Code.NO_DEVICE)) {
                doubted = true;
            }
            throw failure(reasonFor(e.code()), what, e);
        } catch (AdapterException e) {
            throw failure(e.reason(), what, e);
        } catch (IOException e) {
            throw failure(what, e);
        }
    }

    /** A library with a call still in it stays mapped, and is reopened before its next use. */
    void disconnect() {
        doubted = true;
        exclusively(this::close);
    }

    private boolean needsReopening(PciAddress gpu) {
        return doubted
                || !(state instanceof State.Open open
                        && open.devices().byAddress().containsKey(gpu));
    }

    /** The id is checked each time, since a reloaded driver may have given it to another GPU. */
    private Member find(PciAddress gpu) throws MxsmlException, AdapterException {
        MetaxDevices devices = switch (state) {
            case State.Closed closed -> throw new AdapterException(Reason.DRIVER_UNAVAILABLE, closed.why());
            case State.Open open -> open.devices();
        };
        Member member = devices.byAddress().get(gpu);
        if (member == null) {
            throw new AdapterException(
                    Reason.DRIVER_UNAVAILABLE,
                    "libmxsml does not list this GPU; "
                            + (devices.failures().isEmpty()
                                    ? "it may be split by SR-IOV, or its driver may have failed to load"
                                    : String.join(", ", devices.failures())));
        }
        if (!member.device().identity().equals(member.identity())) {
            doubted = true;
            throw new AdapterException(Reason.DRIVER_UNAVAILABLE, "the driver has renumbered its GPUs");
        }
        return member;
    }

    private void reopen(PciAddress gpu) {
        if (!needsReopening(gpu)) {
            return;
        }
        close();
        try {
            Mxsml library = Mxsml.open(files.library());
            try {
                state = new State.Open(library, MetaxDevices.of(library));
            } catch (MxsmlException e) {
                library.close();
                throw e;
            }
        } catch (MxsmlException | IOException e) {
            state = new State.Closed(String.valueOf(e.getMessage()));
        }
    }

    private void close() {
        if (state instanceof State.Open open) {
            open.library().close();
        }
        state = NOT_OPEN;
        doubted = false;
    }

    private boolean exclusively(Runnable change) {
        try {
            if (!lock.writeLock().tryLock(PATIENCE_MILLIS, MILLISECONDS)) {
                return false;
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            return false;
        }
        try {
            change.run();
            return true;
        } finally {
            lock.writeLock().unlock();
        }
    }

    private static Reason reasonFor(Code code) {
        return switch (code) {
            case NO_DEVICE, INVALID_DEVICE_ID, LOAD_DLL_FAILURE -> Reason.DRIVER_UNAVAILABLE;
            // The library asks a GPU everything through its files in sysfs.
            case SYSFS_ERROR -> Reason.CARD_LOST;
            case BUSY_DEVICE, FLR_NOT_READY -> Reason.BUSY;
            case OPERATION_NOT_SUPPORT -> Reason.UNSUPPORTED;
            default -> Reason.FAILED;
        };
    }

    static AdapterException failure(String what, IOException cause) {
        return failure(cause instanceof FileNotFoundException ? Reason.DRIVER_UNAVAILABLE : Reason.FAILED, what, cause);
    }

    private static AdapterException failure(Reason reason, String what, Exception cause) {
        return new AdapterException(reason, "cannot %s: %s".formatted(what, cause.getMessage()), cause);
    }
}
