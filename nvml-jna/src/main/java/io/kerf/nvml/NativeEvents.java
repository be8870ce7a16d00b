package io.kerf.nvml;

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

/** Each GPU has an event set of its own, because one lost GPU fails every wait on a set that includes it. */
final class NativeEvents implements NvmlEvents {
    private static final System.Logger LOG = System.getLogger(NativeEvents.class.getName());
    private static final long WANTED = nvmlEventTypeXidCriticalError | nvmlEventTypeDoubleBitEccError;
    private static final int NO_INSTANCE = 0xFFFFFFFF;

    /** So that a drain ends even in a storm. The rest stays queued. */
    private static final int MOST_AT_ONCE = 1024;

    private final NvmlFunctions c;
    private final Map<String, Pointer> sets;
    private final String busId;
    private final NativeDevice gpu;

    NativeEvents(LoadedLibrary library, String busId) {
        this.c = library.functions();
        this.sets = library.eventSets();
        this.busId = busId;
        this.gpu = new NativeDevice(library, busId);
    }

    @Override
    public List<Event> drain() throws NvmlException {
        Pointer set = sets.get(busId);
        if (set != null) {
            return take(set);
        }
        try {
            subscribe();
        } catch (NvmlException e) {
            e.rethrowUnless(NOT_SUPPORTED, NO_PERMISSION, FUNCTION_NOT_FOUND);
            gpu.optional().doWithout("its XID and ECC events", e);
        }
        return List.of();
    }

    private void subscribe() throws NvmlException {
        Pointer device = gpu.handle();
        LongByReference supported = new LongByReference();
        c.nvmlDeviceGetSupportedEventTypes(device, supported);
        // One unsupported type would fail the whole registration.
        long types = WANTED & supported.getValue();
        if (types == 0) {
            return;
        }
        Pointer set = Outputs.handle(c::nvmlEventSetCreate);
        try {
            c.nvmlDeviceRegisterEvents(device, types, set);
            sets.put(busId, set);
        } catch (NvmlException e) {
            free(c, set);
            throw e;
        }
    }

    private List<Event> take(Pointer set) throws NvmlException {
        List<Event> events = new ArrayList<>();
        nvmlEventData_t data = new nvmlEventData_t();
        try {
            while (events.size() < MOST_AT_ONCE) {
                c.nvmlEventSetWait_v2(set, data, 0);
                events.add(event(data));
            }
        } catch (NvmlException e) {
            // What was taken cannot be put back. A failure that lasts shows at the next drain.
            if (events.isEmpty()) {
                e.rethrowUnless(TIMEOUT, FUNCTION_NOT_FOUND);
            }
        }
        return events;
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
        Pointer set = sets.remove(busId);
        if (set != null) {
            free(c, set);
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
