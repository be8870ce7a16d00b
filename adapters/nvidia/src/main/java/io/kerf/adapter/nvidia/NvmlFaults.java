package io.kerf.adapter.nvidia;

import io.kerf.api.adapter.Diagnosis;
import io.kerf.api.adapter.Diagnosis.Recovery;
import io.kerf.api.adapter.Fault;
import io.kerf.api.device.Slot;
import io.kerf.nvml.NvmlDevice.Fabric;
import io.kerf.nvml.NvmlDevice.RecoveryAction;
import io.kerf.nvml.NvmlEvents.Event;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** What NVML's events and states mean for the hardware. */
final class NvmlFaults {
    private static final Map<Long, String> MEANINGS = Map.of(
            48L, "double-bit ECC error",
            62L, "a microcontroller halted",
            64L, "a bad memory page could not be retired",
            74L, "NVLink error",
            79L, "the GPU fell off the bus",
            95L, "uncontained memory error",
            119L, "the GSP firmware timed out",
            120L, "GSP firmware error",
            140L, "unrecoverable ECC error");

    private NvmlFaults() {}

    /**
     * Empty for an event of a partition that has been destroyed since.
     *
     * @param slots by GPU instance id; absent if they cannot be read, and then the GPU takes the blame
     */
    static Optional<Fault> fault(Event event, @Nullable Map<Integer, Slot> slots) {
        return switch (event) {
            case Event.DoubleBitEcc() -> Optional.of(Fault.ofCard("EccError", "double-bit ECC error"));
            case Event.Xid(long code, var instance) -> {
                String message = "XID " + code + (MEANINGS.containsKey(code) ? " (" + MEANINGS.get(code) + ")" : "");
                yield instance.isEmpty() || slots == null
                        ? Optional.of(Fault.ofCard("XidError", message))
                        : Optional.ofNullable(slots.get(instance.getAsInt()))
                                .map(slot -> new Fault(slot, "XidError", message));
            }
        };
    }

    static Diagnosis diagnosis(Optional<RecoveryAction> action, Fabric fabric) {
        return action.flatMap(NvmlFaults::remedy)
                .map(remedy -> new Diagnosis(
                        Recovery.NEEDED, Fault.ofCard("RecoveryNeeded", "the NVIDIA driver asks for " + remedy)))
                .orElseGet(() ->
                        new Diagnosis(action.isPresent() ? Recovery.NOT_NEEDED : Recovery.UNKNOWN, fault(fabric)));
    }

    private static Optional<String> remedy(RecoveryAction action) {
        return switch (action) {
            // An IMEX domain shares memory between nodes, and Kerf gives no pod a channel into one.
            case NONE, RECOVER_IMEX_DOMAIN -> Optional.empty();
            case RESET -> Optional.of("a reset of the GPU");
            case REBOOT -> Optional.of("a reboot of the node");
            case DRAIN_P2P -> Optional.of("an end to the GPU's peer-to-peer traffic");
            case DRAIN_AND_RESET -> Optional.of("a reset of the GPU once its work has ended");
            case OTHER -> Optional.of("a recovery action that nvidia-smi -q names");
        };
    }

    private static @Nullable Fault fault(Fabric fabric) {
        return switch (fabric) {
            case NONE, READY -> null;
            case PENDING ->
                Fault.ofCard(
                        "FabricNotReady",
                        "the GPU has not joined the NVSwitch fabric yet; check that nvidia-fabricmanager runs");
            case FAILED ->
                Fault.ofCard(
                        "FabricNotReady",
                        "the GPU failed to join the NVSwitch fabric; see the log of nvidia-fabricmanager");
        };
    }
}
