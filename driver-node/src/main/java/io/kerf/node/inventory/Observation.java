package io.kerf.node.inventory;

import io.kerf.api.adapter.AdapterException;
import io.kerf.api.adapter.Card;
import io.kerf.api.device.Capabilities;
import io.kerf.api.device.PciInfo;
import io.kerf.kube.v1alpha1.PhysicalGPUStatus.CurrentState;
import io.kerf.node.hardware.ModeSwitches;
import io.kerf.node.health.Health;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** What one look at a GPU showed. */
sealed interface Observation {
    /** A GPU on which no container could compute may still be offered for passthrough, and so only for guests. */
    record Answered(Card card, Health health, Optional<ModeSwitches.Refusal> refusal, boolean onlyForGuests)
            implements Observation {}

    record Failed(AdapterException.Reason reason, String message) implements Observation {}

    /** The GPU is not Kerf's: it is excluded, or a rival serves it. */
    record Ceded(String reason, String message) implements Observation {}

    /** The GPU is out of use for a while: its driver is to be unloaded, or its layout is being cut. */
    record Paused(String reason, String message) implements Observation {}

    /**
     * The GPU is bound to vfio-pci, where nothing can ask it.
     *
     * @param kept by its administrator, rather than for one claim
     */
    record OnVfio(boolean kept, String message) implements Observation {
        /** What was known stands. Where nothing was, the PCI ids are the name. */
        Capabilities capabilities(PciInfo pci, @Nullable Capabilities known) {
            if (known == null) {
                return Capabilities.unknown(pci.vendorID() + ":" + pci.deviceID());
            }
            return kept ? known.forPassthroughOnly() : known;
        }

        CurrentState state(PciInfo pci, @Nullable CurrentState known) {
            return known == null
                    ? new CurrentState("", "", pci.address().dashed(), false, List.of(), List.of())
                    : new CurrentState(
                            known.uuid(), known.driverVersion(), known.linkGroup(), false, List.of(), List.of());
        }
    }

    /** Empty if the look tells nothing of the hardware. */
    default Optional<Health> finding() {
        return switch (this) {
            case Answered answered -> Optional.of(answered.health());
            case Failed(AdapterException.Reason reason, String message) ->
                switch (reason) {
                    case DRIVER_UNAVAILABLE -> Optional.empty();
                    case CARD_LOST -> Optional.of(Health.sick("CardLost", message));
                    case BUSY, UNSUPPORTED, FAILED -> Optional.of(Health.sick("InspectionFailed", message));
                };
            case Ceded _, Paused _, OnVfio _ -> Optional.empty();
        };
    }
}
