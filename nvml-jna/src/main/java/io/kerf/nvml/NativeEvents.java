package io.kerf.nvml;

import static io.kerf.nvml.NvmlConstants.nvmlEventMigConfigChange;
import static io.kerf.nvml.NvmlConstants.nvmlEventTypeDoubleBitEccError;
import static io.kerf.nvml.NvmlConstants.nvmlEventTypeXidCriticalError;
import static io.kerf.nvml.ReturnCode.FUNCTION_NOT_FOUND;
import static io.kerf.nvml.ReturnCode.NOT_SUPPORTED;
import static io.kerf.nvml.ReturnCode.NO_PERMISSION;
import static io.kerf.nvml.ReturnCode.TIMEOUT;

import com.sun.jna.Pointer;
import com.sun.jna.ptr.LongByReference;
import io.kerf.nvml.NvmlStructs.nvmlEventData_t;
import java.lang.System.Logger.Level;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.concurrent.atomic.AtomicLong;

/** Each GPU has an event set of its own, because one lost GPU fails every wait on a set that includes it. */
final class NativeEvents implements NvmlEvents {
    private static final System.Logger LOG = System.getLogger(NativeEvents.class.getName());
    private static final long ERRORS = nvmlEventTypeXidCriticalError | nvmlEventTypeDoubleBitEccError;
    private static final int NO_INSTANCE = 0xFFFFFFFF;

    /** So that a drain ends even in a storm. The rest stays queued. */
    private static final int MOST_AT_ONCE = 1024;

    private final NvmlFunctions c;
    private final Map<String, Subscription> subscriptions;
    private final String busId;
    private final NativeDevice gpu;

    /** An event set, and what has been taken from it. */
    static final class Subscription {
        /** Shared, so that no subscription repeats a number of an earlier one. */
        private static final AtomicLong GENERATIONS = new AtomicLong();

        final Pointer set;
        private final boolean tellsOfMig;
        private final nvmlEventData_t data = new nvmlEventData_t();
        private final List<Event> errors = new ArrayList<>();
        private long migGeneration = GENERATIONS.incrementAndGet();

        private Subscription(Pointer set, boolean tellsOfMig) {
            this.set = set;
            this.tellsOfMig = tellsOfMig;
        }

        /** False if more may be queued. */
        private boolean take(NvmlFunctions c) throws NvmlException {
            try {
                for (int taken = errors.size(); taken < MOST_AT_ONCE; taken++) {
                    c.nvmlEventSetWait_v2(set, data, 0);
                    if (data.eventType == nvmlEventMigConfigChange) {
                        migGeneration = GENERATIONS.incrementAndGet();
                    } else {
                        errors.add(event(data));
                    }
                }
                return false;
            } catch (NvmlException e) {
                e.rethrowUnless(TIMEOUT, FUNCTION_NOT_FOUND);
                return e.is(TIMEOUT);
            }
        }

        private synchronized List<Event> drain(NvmlFunctions c) throws NvmlException {
            try {
                var _ = take(c);
            } catch (NvmlException e) {
                // What was taken cannot be put back. A failure that lasts shows at the next drain.
                if (errors.isEmpty()) {
                    throw e;
                }
            }
            List<Event> taken = List.copyOf(errors);
            errors.clear();
            return taken;
        }

        private synchronized OptionalLong migGeneration(NvmlFunctions c) {
            try {
                return tellsOfMig && take(c) ? OptionalLong.of(migGeneration) : OptionalLong.empty();
            } catch (NvmlException _) {
                // It is for the drain to report.
                return OptionalLong.empty();
            }
        }
    }

    NativeEvents(LoadedLibrary library, String busId) {
        this.c = library.functions();
        this.subscriptions = library.subscriptions();
        this.busId = busId;
        this.gpu = new NativeDevice(library, busId);
    }

    @Override
    public List<Event> drain() throws NvmlException {
        Subscription subscription = subscriptions.get(busId);
        if (subscription != null) {
            return subscription.drain(c);
        }
        try {
            subscribe();
        } catch (NvmlException e) {
            e.rethrowUnless(NOT_SUPPORTED, NO_PERMISSION, FUNCTION_NOT_FOUND);
            gpu.optional().doWithout("its XID and ECC events", e);
        }
        return List.of();
    }

    @Override
    public OptionalLong migGeneration() {
        Subscription subscription = subscriptions.get(busId);
        return subscription == null ? OptionalLong.empty() : subscription.migGeneration(c);
    }

    private void subscribe() throws NvmlException {
        Pointer device = gpu.handle();
        LongByReference supported = new LongByReference();
        c.nvmlDeviceGetSupportedEventTypes(device, supported);
        // One unsupported type would fail the whole registration.
        long types = ERRORS & supported.getValue();
        if (types == 0) {
            return;
        }
        long mig = nvmlEventMigConfigChange & supported.getValue();
        Pointer set = Outputs.handle(c::nvmlEventSetCreate);
        try {
            boolean tellsOfMig = mig != 0 && tryRegister(device, types | mig, set);
            if (!tellsOfMig) {
                c.nvmlDeviceRegisterEvents(device, types, set);
            }
            subscriptions.put(busId, new Subscription(set, tellsOfMig));
        } catch (NvmlException e) {
            free(c, set);
            throw e;
        }
    }

    /** A driver that refuses to tell of MIG must still tell of errors. */
    private boolean tryRegister(Pointer device, long types, Pointer set) throws NvmlException {
        try {
            c.nvmlDeviceRegisterEvents(device, types, set);
            return true;
        } catch (NvmlException e) {
            e.rethrowUnless(NOT_SUPPORTED, NO_PERMISSION);
            return false;
        }
    }

    private static Event event(nvmlEventData_t data) {
        return data.eventType == nvmlEventTypeXidCriticalError
                ? new Event.Xid(
                        data.eventData,
                        data.gpuInstanceId == NO_INSTANCE ? OptionalInt.empty() : OptionalInt.of(data.gpuInstanceId))
                : new Event.DoubleBitEcc();
    }

    @Override
    public void stop() {
        Subscription subscription = subscriptions.remove(busId);
        if (subscription != null) {
            free(c, subscription.set);
        }
    }

    static void free(NvmlFunctions c, Pointer set) {
        try {
            c.nvmlEventSetFree(set);
        } catch (NvmlException e) {
            LOG.log(Level.WARNING, "an NVML event set was not freed: {0}", e.getMessage());
        }
    }
}
