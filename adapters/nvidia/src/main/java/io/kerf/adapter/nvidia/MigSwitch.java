package io.kerf.adapter.nvidia;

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
final class MigSwitch {
    private final Mig mig;
    private final CardFacts facts;
    private final Optional<String> resetBlocker;

    /** The last tells what is known to prevent a switch for now. */
    MigSwitch(Mig mig, CardFacts facts, Optional<String> resetBlocker) {
        this.resetBlocker = resetBlocker;
        this.mig = mig;
        this.facts = facts;
    }

    /** False if the GPU was in that mode already. */
    boolean set(boolean enabled) throws NvmlException, Refusal {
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
            throw new Refusal(Reason.UNSUPPORTED, lock.get());
        }
        if (resetBlocker.isPresent()) {
            throw new Refusal(Reason.BUSY, resetBlocker.get());
        }
        List<Slot> remaining = new Partitions(mig, facts).slots();
        if (!remaining.isEmpty()) {
            throw new Refusal(Reason.BUSY, "it still has the partitions " + remaining);
        }
        change(enabled);
        return true;
    }

    /** Leaves the request pending on purpose. */
    void setAtBoot(boolean enabled) throws NvmlException, Refusal {
        if (mode().pending() != enabled) {
            ReturnCode activation = mig.requestMode(enabled);
            if (mode().pending() != enabled) {
                throw notActivated(activation);
            }
        }
    }

    private void change(boolean enabled) throws NvmlException, Refusal {
        try {
            ReturnCode activation = mig.requestMode(enabled);
            if (mode().current() != enabled) {
                throw notActivated(activation);
            }
        } catch (NvmlException | Refusal failure) {
            try {
                withdrawPending();
            } catch (NvmlException | Refusal e) {
                throw new Refusal(
                        e instanceof NvmlException nvml ? Refusal.reasonFor(nvml.code()) : Reason.FAILED,
                        "%s; the change may still be pending: %s".formatted(failure.getMessage(), e.getMessage()));
            }
            throw failure;
        }
    }

    private void withdrawPending() throws NvmlException, Refusal {
        Mode mode = mode();
        if (mode.pending() != mode.current()) {
            mig.requestMode(mode.current());
            if (mode().pending() != mode.current()) {
                throw new Refusal(Reason.FAILED, "the driver would not withdraw a pending change of MIG mode");
            }
        }
    }

    private static Refusal notActivated(ReturnCode activation) {
        String status = " (activation status %s)".formatted(activation);
        return switch (activation) {
            case IN_USE ->
                new Refusal(
                        Reason.BUSY, "something holds the GPU, such as a workload, DCGM or another monitor" + status);
            case RESET_REQUIRED, NOT_SUPPORTED ->
                new Refusal(
                        Reason.UNSUPPORTED,
                        "the change needs a reset of the GPU, which this machine does not allow" + status);
            case SUCCESS -> new Refusal(Reason.BUSY, "the driver accepted the change, but the mode stayed as it was");
            default -> new Refusal(Refusal.reasonFor(activation), activation.meaning() + status);
        };
    }

    private Mode mode() throws NvmlException, Refusal {
        return mig.mode().orElseThrow(() -> new Refusal(Reason.UNSUPPORTED, "%s has no MIG".formatted(facts.name())));
    }
}
