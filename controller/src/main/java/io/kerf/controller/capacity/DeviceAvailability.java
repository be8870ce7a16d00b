package io.kerf.controller.capacity;

import io.kerf.api.device.DeviceName;
import io.kerf.controller.gpuclass.GpuResource;
import io.kerf.controller.snapshot.Gpu;
import io.kerf.controller.snapshot.UnavailableReason;
import org.jspecify.annotations.Nullable;

/**
 * A device that a GPU could give, and how it stands now.
 *
 * @param units those of the GPU's geometry that it takes, a bit each
 * @param part how much of the GPU's memory it covers, up to 1
 * @param full its capacities
 * @param left what claims have left of them; nothing if one holds a device that overlaps it
 * @param claimed whether a claim holds this very device
 */
public record DeviceAvailability(
        Gpu gpu,
        DeviceName name,
        long units,
        double part,
        @Nullable UnavailableReason hindrance,
        Amounts full,
        Amounts left,
        boolean claimed) {

    public boolean serves(GpuResource offer) {
        return name.strategy() == offer.strategy()
                && offer.shape().matches(gpu, name.hardware())
                && offer.suits(gpu)
                && offer.selection().covers(gpu);
    }

    /** Both must be of one node. */
    boolean overlaps(DeviceAvailability other) {
        return (units & other.units) != 0
                && name.hardware().card().equals(other.name.hardware().card());
    }
}
