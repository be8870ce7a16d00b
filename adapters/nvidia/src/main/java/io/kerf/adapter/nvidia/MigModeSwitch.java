package io.kerf.adapter.nvidia;

import io.kerf.api.adapter.AdapterException;
import io.kerf.api.adapter.AdapterException.Reason;
import io.kerf.api.device.Slot;
import io.kerf.nvml.Mig;
import io.kerf.nvml.Mig.Mode;
import io.kerf.nvml.NvmlException;
import io.kerf.nvml.ReturnCode;
import java.util.List;
import java.util.Optional;

/**
 * Turns one GPU's MIG mode on and off.
 *
 * <p>NVML accepts a request that it cannot carry out, and keeps it for the next reset, which may come months later under
 * someone else's workload. So the mode is read back, and a request that did not take effect is withdrawn.
 */
final class MigModeSwitch {
    private final Mig mig;
    private final GpuProperties facts;
    private final Optional<String> resetBlocker;

    /** The last tells what is known to prevent a switch for now. */
    MigModeSwitch(Mig mig, GpuProperties facts, Optional<String> resetBlocker) {
        this.resetBlocker = resetBlocker;
        this.mig = mig;
        this.facts = facts;
    }

    /** False if the GPU was in that mode already. */
    boolean set(boolean enabled) throws NvmlException, AdapterException {
        if (!enabled && !facts.hasMig()) {
            return false;
        }
        Mode mode = mode();
        Optional<String> lock = facts.modeLock();
        if (mode.current() == enabled) {
            // Under a lock, a pending change is an administrator's, waiting for its reboot.
            if (mode.pending() != enabled && lock.isEmpty() && resetBlocker.isEmpty()) {
                withdrawPending();
            }
            return false;
        }
        if (lock.isPresent()) {
            throw new AdapterException(Reason.UNSUPPORTED, lock.get());
        }
        if (resetBlocker.isPresent()) {
            throw new AdapterException(Reason.BUSY, resetBlocker.get());
        }
        List<Slot> remaining = new MigDevices(mig, facts).slots();
        if (!remaining.isEmpty()) {
            throw new AdapterException(Reason.BUSY, "it still has the partitions " + remaining);
        }
        change(enabled);
        return true;
    }

    /** Leaves the request pending on purpose. */
    void setAtBoot(boolean enabled) throws NvmlException, AdapterException {
        if (mode().pending() != enabled) {
            ReturnCode activation = mig.requestMode(enabled);
            if (mode().pending() != enabled) {
                throw notActivated(activation);
            }
        }
    }

    private void change(boolean enabled) throws NvmlException, AdapterException {
        try {
            ReturnCode activation = mig.requestMode(enabled);
            if (mode().current() != enabled) {
                throw notActivated(activation);
            }
        } catch (NvmlException | AdapterException failure) {
            try {
                withdrawPending();
            } catch (NvmlException | AdapterException e) {
                throw new AdapterException(
                        e instanceof NvmlException nvml ? NvidiaDriver.reasonFor(nvml.code()) : Reason.FAILED,
                        "%s; the change may still be pending: %s".formatted(failure.getMessage(), e.getMessage()));
            }
            throw failure;
        }
    }

    private void withdrawPending() throws NvmlException, AdapterException {
        Mode mode = mode();
        if (mode.pending() != mode.current()) {
            mig.requestMode(mode.current());
            if (mode().pending() != mode.current()) {
                throw new AdapterException(Reason.FAILED, "the driver would not withdraw a pending change of MIG mode");
            }
        }
    }

    private static AdapterException notActivated(ReturnCode activation) {
        String status = " (activation status %s)".formatted(activation);
        return switch (activation) {
            case IN_USE ->
                new AdapterException(
                        Reason.BUSY, "something holds the GPU, such as a workload, DCGM or another monitor" + status);
            case RESET_REQUIRED, NOT_SUPPORTED ->
                new AdapterException(
                        Reason.UNSUPPORTED,
                        "the change needs a reset of the GPU, which this machine does not allow" + status);
            case SUCCESS ->
                new AdapterException(Reason.BUSY, "the driver accepted the change, but the mode stayed as it was");
            default -> new AdapterException(NvidiaDriver.reasonFor(activation), activation.meaning() + status);
        };
    }

    private Mode mode() throws NvmlException, AdapterException {
        return mig.mode()
                .orElseThrow(() -> new AdapterException(Reason.UNSUPPORTED, "%s has no MIG".formatted(facts.name())));
    }
}
