package io.kerf.node.health;

import io.kerf.api.adapter.Fault;
import io.kerf.api.device.DeviceId;
import io.kerf.api.device.Geometry;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * What is wrong with one GPU now.
 *
 * @param card absent if the GPU as a whole is well
 * @param partitions at most one for each slot
 * @param notReady why no container could compute on it, although that is no fault of the hardware
 */
public record Health(
        @Nullable Fault card,
        List<Fault> partitions,
        @Nullable Fault notReady) {
    public static final Health WELL = new Health(null, List.of(), null);

    public Health {
        partitions = List.copyOf(partitions);
    }

    public static Health sick(String reason, String message) {
        return new Health(Fault.ofCard(reason, message), List.of(), null);
    }

    /** The fault of the GPU, or else of this very partition. */
    public Optional<Fault> faultOf(DeviceId device) {
        return Optional.ofNullable(card)
                .or(() -> partitions.stream()
                        .filter(fault -> device.equals(new DeviceId(device.card(), fault.slot())))
                        .findFirst());
    }

    /** Why a new claim may not have this device. */
    public Optional<String> objectionTo(DeviceId device, Geometry geometry) {
        if (card != null) {
            return Optional.of("GPU %s is unhealthy: %s".formatted(device.card(), card.message()));
        }
        return partitions.stream()
                .filter(fault -> geometry.overlap(device, new DeviceId(device.card(), fault.slot())))
                .findFirst()
                .map(fault -> "partition %s of GPU %s is unhealthy: %s"
                        .formatted(fault.slot(), device.card(), fault.message()));
    }
}
