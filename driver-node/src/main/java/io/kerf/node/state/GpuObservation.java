package io.kerf.node.state;

import io.kerf.api.adapter.AdapterException;
import io.kerf.api.adapter.Card;
import io.kerf.api.device.Capabilities;
import io.kerf.api.device.PciInfo;
import io.kerf.kube.v1alpha1.ConditionReason;
import io.kerf.kube.v1alpha1.PhysicalGPUStatus.CurrentState;
import io.kerf.node.gpu.ModeSwitcher;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** What one poll of a GPU showed. */
sealed interface GpuObservation {
    /** A GPU on which no container could compute may still be offered for passthrough, and so only for guests. */
    record Answered(Card gpu, GpuHealth health, Optional<ModeSwitcher.Refusal> refusal, boolean onlyForGuests)
            implements GpuObservation {}

    record Failed(AdapterException.Reason reason, String message) implements GpuObservation {}

    /** The GPU is not Kerf's: it is excluded, or a rival serves it. */
    record Unmanaged(ConditionReason reason, String message) implements GpuObservation {}

    /** The GPU is out of use for a while: its driver is to be unloaded, or its layout is being cut. */
    record Paused(ConditionReason reason, String message) implements GpuObservation {}

    /**
     * The GPU is bound to vfio-pci, where nothing can ask it.
     *
     * @param kept by its administrator, rather than for one claim
     */
    record OnVfio(boolean kept, String message) implements GpuObservation {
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
    default Optional<GpuHealth> finding() {
        return switch (this) {
            case Answered answered -> Optional.of(answered.health());
            case Failed(AdapterException.Reason reason, String message) ->
                switch (reason) {
                    case DRIVER_UNAVAILABLE -> Optional.empty();
                    case CARD_LOST -> Optional.of(GpuHealth.unhealthy("CardLost", message));
                    case BUSY, UNSUPPORTED, FAILED -> Optional.of(GpuHealth.unhealthy("InspectionFailed", message));
                };
            case Unmanaged _, Paused _, OnVfio _ -> Optional.empty();
        };
    }
}
