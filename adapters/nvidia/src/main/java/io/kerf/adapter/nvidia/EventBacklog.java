package io.kerf.adapter.nvidia;

import io.kerf.api.device.PciAddress;
import io.kerf.nvml.Events;
import io.kerf.nvml.Events.Event;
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
    void suspend(PciAddress card, Events events) throws NvmlException {
        try {
            unread.put(card, drain(card, events));
        } finally {
            events.stop();
        }
    }

    List<Event> drain(PciAddress card, Events events) throws NvmlException {
        List<Event> fresh = events.drain();
        for (Event event : fresh) {
            if (event instanceof Event.Xid xid) {
                lastXids.put(card, xid.code());
            }
        }
        List<Event> all = Stream.concat(unread.getOrDefault(card, List.of()).stream(), fresh.stream())
                .distinct()
                .toList();
        unread.remove(card);
        return all;
    }

    @Nullable
    Long lastXid(PciAddress card) {
        return lastXids.get(card);
    }

    void forgetXids() {
        lastXids.clear();
    }
}
