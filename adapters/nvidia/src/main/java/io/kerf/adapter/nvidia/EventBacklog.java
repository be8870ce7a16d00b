package io.kerf.adapter.nvidia;

import io.kerf.api.device.PciAddress;
import io.kerf.nvml.NvmlEvents;
import io.kerf.nvml.NvmlEvents.Event;
import io.kerf.nvml.NvmlException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Keeps a GPU's unread errors over a mode switch: the error that ends a pod is followed by that pod's release. */
final class EventBacklog {
    private final Map<PciAddress, List<Event>> unread = new ConcurrentHashMap<>();
    private final Map<PciAddress, Long> lastXids = new ConcurrentHashMap<>();

    /** Lets go of the GPU until the next {@link #drain}. */
    void suspend(PciAddress address, NvmlEvents events) throws NvmlException {
        try {
            unread.put(address, drain(address, events));
        } finally {
            events.stop();
        }
    }

    List<Event> drain(PciAddress address, NvmlEvents events) throws NvmlException {
        List<Event> fresh = events.drain();
        for (Event event : fresh) {
            if (event instanceof Event.Xid xid) {
                lastXids.put(address, xid.code());
            }
        }
        List<Event> all = Stream.concat(unread.getOrDefault(address, List.of()).stream(), fresh.stream())
                .distinct()
                .toList();
        unread.remove(address);
        return all;
    }

    @Nullable
    Long lastXid(PciAddress address) {
        return lastXids.get(address);
    }

    void forgetXids() {
        lastXids.clear();
    }
}
