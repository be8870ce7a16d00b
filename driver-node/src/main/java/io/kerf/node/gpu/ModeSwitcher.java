package io.kerf.node.gpu;

import io.kerf.api.adapter.AdapterException;
import io.kerf.api.adapter.AdapterException.Reason;
import io.kerf.api.device.PciAddress;
import io.kerf.node.checkpoint.StoredModeSwitch;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Switches the mode of GPUs, and remembers which refused. Only trying tells whether a switch works, and no pod should
 * be the one to try. So a refusal stands until a switch has worked, and the node itself tries one on the idle GPU: when
 * a process that held the GPU has gone, and else after a pause that doubles, since a GPU may store each request.
 */
public final class ModeSwitcher {
    private static final Logger LOG = LoggerFactory.getLogger(ModeSwitcher.class);

    private static final Duration FIRST_PAUSE = Duration.ofSeconds(30);
    private static final Duration LONGEST_PAUSE = Duration.ofHours(1);

    public record Refusal(boolean permanent, String message) {}

    /** Lists the processes that have a GPU open. */
    public interface Holders {
        List<String> of(LockedGpu gpu) throws AdapterException;
    }

    /** Changed only under its GPU's lock. */
    private static final class Busy {
        volatile String message;
        volatile Instant due;
        volatile List<String> holders = List.of();

        /** Those seen in the first look, or in two running. A monitor that comes and goes is not what held the GPU. */
        @Nullable
        List<String> lasting;

        Duration pause = FIRST_PAUSE;
        Instant nextLook = Instant.MIN;

        @Nullable
        Boolean trialFrom;

        Busy(StoredModeSwitch entry, Instant due) {
            this.message = entry.message();
            this.trialFrom = entry.trialFrom();
            this.due = due;
        }
    }

    private final ModeSwitchStore stored;
    private final Holders holders;
    private final Duration lookPeriod;
    private final InstantSource clock;
    private final Map<PciAddress, String> unsupported = new ConcurrentHashMap<>();
    private final Map<PciAddress, Busy> busy = new ConcurrentHashMap<>();

    /** @param lookPeriod how often the holders of a busy GPU are listed */
    public ModeSwitcher(Path directory, Holders holders, Duration lookPeriod, InstantSource clock) {
        this.stored = new ModeSwitchStore(directory);
        this.holders = holders;
        this.lookPeriod = lookPeriod;
        this.clock = clock;
    }

    public void setPartitioned(LockedGpu gpu, boolean partitioned) throws AdapterException {
        try {
            gpu.setPartitioned(partitioned);
            clear(gpu.address());
        } catch (AdapterException e) {
            remember(gpu.address(), e);
            throw e;
        }
    }

    private void clear(PciAddress gpu) {
        unsupported.remove(gpu);
        stored.delete(gpu);
        busy.remove(gpu);
    }

    private void remember(PciAddress gpu, AdapterException refusal) {
        String message = String.valueOf(refusal.getMessage());
        if (refusal.reason() == Reason.UNSUPPORTED) {
            clear(gpu);
            unsupported.put(gpu, message);
        } else if (refusal.reason() == Reason.BUSY) {
            Busy state = busy(gpu)
                    .orElseGet(() -> new Busy(
                            new StoredModeSwitch(message, null), clock.instant().plus(FIRST_PAUSE)));
            state.message = message;
            postponeIfDue(state);
            busy.put(gpu, state);
            save(gpu, state);
        }
    }

    /** Claims that were scheduled together are refused together, which says nothing new about the GPU. */
    private void postponeIfDue(Busy state) {
        if (isDue(state)) {
            state.pause = Collections.min(List.of(state.pause.multipliedBy(2), LONGEST_PAUSE));
            state.due = clock.instant().plus(state.pause);
        }
    }

    private boolean isDue(Busy state) {
        return !clock.instant().isBefore(state.due);
    }

    private boolean save(PciAddress gpu, Busy state) {
        return stored.write(gpu, new StoredModeSwitch(state.message, state.trialFrom));
    }

    /** What an earlier process has stored is due at once. */
    private Optional<Busy> busy(PciAddress gpu) {
        return Optional.ofNullable(busy.computeIfAbsent(
                gpu,
                _ -> stored.read(gpu).map(entry -> new Busy(entry, Instant.MIN)).orElse(null)));
    }

    /**
     * Switches a GPU that was busy to its other mode and back, if it is time to. The GPU must have no claim and no
     * partition. True if it was touched.
     */
    public boolean retry(LockedGpu gpu, boolean partitioned) {
        PciAddress address = gpu.address();
        Busy state = busy(address).orElse(null);
        if (state == null || !(holderHasLeft(gpu, state) || isDue(state))) {
            return false;
        }
        postponeIfDue(state);
        if (state.trialFrom == null && mayHavePendingMode(gpu)) {
            return false;
        }
        boolean from = state.trialFrom != null ? state.trialFrom : partitioned;
        state.trialFrom = from;
        if (!save(address, state)) {
            return false;
        }
        try {
            if (partitioned == from) {
                leave(gpu, state, from);
            }
            gpu.setPartitioned(from);
            clear(address);
            LOG.info("GPU {} switches its mode again", address);
        } catch (AdapterException e) {
            LOG.debug("GPU {} still does not switch its mode: {}", address, e.getMessage());
            remember(address, e);
        }
        return true;
    }

    /** An adapter withdraws what it was refused, so unless a trial was cut short, a pending mode is an administrator's. */
    private static boolean mayHavePendingMode(LockedGpu gpu) {
        try {
            return gpu.hasPendingMode();
        } catch (AdapterException e) {
            LOG.debug("the pending mode of GPU {} is not known: {}", gpu.address(), e.getMessage());
            return true;
        }
    }

    private static void leave(LockedGpu gpu, Busy state, boolean from) throws AdapterException {
        try {
            gpu.setPartitioned(!from);
        } catch (AdapterException e) {
            if (e.reason() == Reason.BUSY) {
                // Nothing is left to put back, and whoever sets the mode by hand from now on must keep it.
                state.trialFrom = null;
            }
            throw e;
        }
    }

    private boolean holderHasLeft(LockedGpu gpu, Busy state) {
        if (clock.instant().isBefore(state.nextLook)) {
            return false;
        }
        state.nextLook = clock.instant().plus(lookPeriod);
        List<String> before = state.holders;
        try {
            state.holders = holders.of(gpu);
        } catch (AdapterException e) {
            LOG.debug("the holders of GPU {} are not known: {}", gpu.address(), e.getMessage());
        }
        boolean left = state.lasting != null && !state.holders.containsAll(state.lasting);
        state.lasting = state.lasting == null
                ? state.holders
                : state.holders.stream().filter(before::contains).toList();
        return left;
    }

    /** For when the driver goes: the next one may switch where this one would not. */
    public void reconsider(PciAddress gpu) {
        unsupported.remove(gpu);
        busy(gpu).ifPresent(state -> state.due = Instant.MIN);
    }

    /** Whether a switch that no pod waits for is worth asking for now. */
    public boolean isWorthTrying(PciAddress gpu) {
        return !unsupported.containsKey(gpu) && busy(gpu).map(this::isDue).orElse(true);
    }

    /** Why the GPU should not be expected to switch now. */
    public Optional<Refusal> refusal(PciAddress gpu) {
        return Optional.ofNullable(unsupported.get(gpu))
                .map(message -> new Refusal(true, message))
                .or(() -> busy(gpu).map(state -> new Refusal(false, state.message + naming(state.holders))));
    }

    private static String naming(List<String> processes) {
        return processes.isEmpty()
                ? ""
                : "; it is open in "
                        + String.join(", ", processes.stream().limit(10).toList());
    }
}
