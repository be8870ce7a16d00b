package io.kerf.nvml;

import static io.kerf.nvml.ReturnCode.DRIVER_NOT_LOADED;
import static io.kerf.nvml.ReturnCode.FUNCTION_NOT_FOUND;
import static io.kerf.nvml.ReturnCode.GPU_IS_LOST;
import static io.kerf.nvml.ReturnCode.LIB_RM_VERSION_MISMATCH;
import static io.kerf.nvml.ReturnCode.NOT_SUPPORTED;
import static io.kerf.nvml.ReturnCode.TIMEOUT;
import static io.kerf.nvml.ReturnCode.UNINITIALIZED;

import java.lang.System.Logger.Level;
import java.util.Optional;
import java.util.Set;

/**
 * A round of queries about one GPU whose answers the caller can do without. A failure costs only its own answer and is
 * logged once, unless it means that the GPU or the driver is gone. For one thread.
 */
public final class OptionalQueries {
    private static final System.Logger LOG = System.getLogger(OptionalQueries.class.getName());

    private final String busId;
    private final Set<String> logged;
    private boolean complete = true;

    public interface Query<T> {
        T run() throws NvmlException;
    }

    OptionalQueries(String busId, Set<String> logged) {
        this.busId = busId;
        this.logged = logged;
    }

    /** The first completes the sentence "Kerf does without ..." */
    public <T> Optional<T> ask(String what, Query<T> query) throws NvmlException {
        try {
            return Optional.of(query.run());
        } catch (NvmlException e) {
            doWithout(what, e);
            return Optional.empty();
        }
    }

    void doWithout(String what, NvmlException failure) throws NvmlException {
        if (failure.is(GPU_IS_LOST, TIMEOUT, UNINITIALIZED, DRIVER_NOT_LOADED, LIB_RM_VERSION_MISMATCH)) {
            throw failure;
        }
        complete &= failure.is(NOT_SUPPORTED, FUNCTION_NOT_FOUND);
        String line = "GPU %s: Kerf does without %s: %s".formatted(busId, what, failure.getMessage());
        if (logged.add(line)) {
            LOG.log(Level.WARNING, line);
        }
    }

    /** False if asking again might give more. */
    public boolean isComplete() {
        return complete;
    }
}
