package io.kerf.adapter.nvidia;

import io.kerf.adapter.nvidia.mps.MpsException;
import io.kerf.api.adapter.AdapterException;
import io.kerf.api.adapter.AdapterException.Reason;
import io.kerf.api.host.FileBackedCache;
import io.kerf.nvml.Nvml;
import io.kerf.nvml.NvmlException;
import io.kerf.nvml.NvmlSession;
import io.kerf.nvml.ReturnCode;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** Whichever NVIDIA driver is installed now: opened when needed, and let go when it is replaced. */
final class NvidiaDriver {
    private final NvmlSession session;
    private final DaemonSockets sockets;
    private final Runnable onDisconnect;
    private volatile boolean open;

    NvidiaDriver(HostPaths paths, DaemonSockets sockets, Runnable onDisconnect) {
        this.sockets = sockets;
        FileBackedCache<Path> library = new FileBackedCache<>();
        this.session = new NvmlSession(() -> library.get(
                paths, consulted -> DriverFiles.under(paths, consulted).nvml().local()));
        this.onDisconnect = onDisconnect;
    }

    void disconnect() {
        open = false;
        session.shutdown();
        onDisconnect.run();
    }

    /** The message of its AdapterException is only the cause, to which {@link #attempt} adds the operation. */
    interface Operation<T extends @Nullable Object> {
        T run(Nvml nvml) throws NvmlException, IOException, AdapterException;
    }

    /** Runs an operation under one lease, and words its failure for the user. */
    <T extends @Nullable Object> T attempt(String what, Operation<T> operation) throws AdapterException {
        return attempt(what, true, operation);
    }

    /** For a reading that follows an inspection, which has just looked whether the library was replaced. */
    <T extends @Nullable Object> T read(String what, Operation<T> operation) throws AdapterException {
        return attempt(what, false, operation);
    }

    private <T extends @Nullable Object> T attempt(String what, boolean checksLibrary, Operation<T> operation)
            throws AdapterException {
        try (Nvml nvml = checksLibrary ? lease() : leaseAny()) {
            return operation.run(nvml);
        } catch (NvmlException e) {
            if (e.is(ReturnCode.UNINITIALIZED, ReturnCode.DRIVER_NOT_LOADED, ReturnCode.LIB_RM_VERSION_MISMATCH)) {
                // The driver went away under the session. Only a new one can reach its successor.
                disconnect();
            }
            throw failure(reasonFor(e.code()), what, e.getMessage(), e);
        } catch (AdapterException e) {
            throw failure(e.reason(), what, e.getMessage(), e);
        } catch (FileNotFoundException e) {
            throw failure(Reason.DRIVER_UNAVAILABLE, what, e.getMessage(), e);
        } catch (IOException e) {
            throw failure(Reason.FAILED, what, MpsException.describe(e), e);
        }
    }

    /** For an operation in which NVML may have to ask the driver's daemons to let go of a GPU. */
    <T extends @Nullable Object> T attemptWithDaemons(String what, Operation<T> operation) throws AdapterException {
        return attempt(what, nvml -> {
            sockets.link();
            return operation.run(nvml);
        });
    }

    /** A library that has been replaced on disk is let go, or Kerf would keep the old kernel module from unloading. */
    private Nvml lease() throws NvmlException, IOException {
        Nvml nvml = leaseAny();
        if (!nvml.isOutdated()) {
            return nvml;
        }
        nvml.close();
        disconnect();
        return leaseAny();
    }

    private Nvml leaseAny() throws NvmlException, IOException {
        if (!open) {
            sockets.link();
        }
        Nvml nvml = session.lease();
        open = true;
        return nvml;
    }

    static Reason reasonFor(ReturnCode code) {
        return switch (code) {
            case UNINITIALIZED,
                    DRIVER_NOT_LOADED,
                    LIBRARY_NOT_FOUND,
                    LIB_RM_VERSION_MISMATCH,
                    GPU_NOT_FOUND,
                    NOT_READY -> Reason.DRIVER_UNAVAILABLE;
            case GPU_IS_LOST, RESET_REQUIRED, TIMEOUT -> Reason.CARD_LOST;
            case IN_USE, INSUFFICIENT_RESOURCES -> Reason.BUSY;
            case NOT_SUPPORTED, FUNCTION_NOT_FOUND -> Reason.UNSUPPORTED;
            default -> Reason.FAILED;
        };
    }

    static AdapterException failure(Reason reason, String what, @Nullable String why, Exception cause) {
        return new AdapterException(reason, "cannot %s: %s".formatted(what, why), cause);
    }
}
