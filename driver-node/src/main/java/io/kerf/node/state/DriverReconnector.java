package io.kerf.node.state;

import io.kerf.api.adapter.AdapterException;
import io.kerf.api.adapter.Card;
import io.kerf.api.device.PciAddress;
import io.kerf.node.gpu.LockedGpu;
import io.kerf.node.gpu.Passthrough;
import io.kerf.node.time.Deadline;
import java.io.IOException;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A vendor's library knows only the GPUs that its driver had when it was opened. So it is opened afresh for a GPU that
 * is bound to a kernel driver and yet unknown to it. That interrupts the watch on the other GPUs for a moment, so it is
 * done ever more rarely for a GPU that stays unknown.
 */
final class DriverReconnector {
    private static final Logger LOG = LoggerFactory.getLogger(DriverReconnector.class);

    /** The kernel shows a GPU as bound while the driver is still taking it, so the first attempt may be early. */
    private static final Duration FIRST_PAUSE = Duration.ofSeconds(10);

    private static final Duration LONGEST_PAUSE = Duration.ofHours(1);

    private record Attempt(Duration pause, Deadline next) {}

    private final Passthrough passthrough;
    private final Map<PciAddress, Attempt> attempts = new ConcurrentHashMap<>();

    DriverReconnector(Passthrough passthrough) {
        this.passthrough = passthrough;
    }

    Card inspect(LockedGpu locked) throws AdapterException, IOException {
        Card gpu;
        try {
            gpu = locked.poll();
        } catch (AdapterException e) {
            if (e.reason() != AdapterException.Reason.DRIVER_UNAVAILABLE || !reconnect(locked)) {
                throw e;
            }
            gpu = locked.inspect();
        }
        forget(locked.address());
        return gpu;
    }

    private boolean reconnect(LockedGpu locked) throws IOException {
        PciAddress address = locked.address();
        if (!passthrough.isWithHost(address)) {
            forget(address);
            return false;
        }
        Attempt last = attempts.get(address);
        if (last != null && !last.next().hasPassed()) {
            return false;
        }
        Duration pause = last == null
                ? FIRST_PAUSE
                : Collections.min(List.of(last.pause().multipliedBy(2), LONGEST_PAUSE));
        attempts.put(address, new Attempt(pause, Deadline.after(pause)));
        try {
            locked.reconnect();
            return true;
        } catch (AdapterException e) {
            LOG.warn("cannot open the driver afresh for GPU {}: {}", address, e.getMessage());
            return false;
        }
    }

    /** For a GPU that is away, or out of sight: it gets its attempt as soon as it is back. */
    void forget(PciAddress gpu) {
        attempts.remove(gpu);
    }
}
