package io.kerf.node.state;

import io.kerf.api.adapter.Fault;
import io.kerf.api.device.DeviceId;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * What is wrong with one GPU now.
 *
 * @param gpu absent if the GPU as a whole is well
 * @param partitions at most one for each slot
 * @param notReady why no container could compute on it, although that is no fault of the hardware
 */
public record GpuHealth(
        @Nullable Fault gpu,
        List<Fault> partitions,
        @Nullable Fault notReady) {
    public static final GpuHealth HEALTHY = new GpuHealth(null, List.of(), null);

    public GpuHealth {
        partitions = List.copyOf(partitions);
    }

    public static GpuHealth unhealthy(String reason, String message) {
        return new GpuHealth(Fault.ofCard(reason, message), List.of(), null);
    }

    /** The fault of the GPU, or else of this very partition. */
    public Optional<Fault> faultOf(DeviceId device) {
        return Optional.ofNullable(gpu)
                .or(() -> partitions.stream()
                        .filter(fault -> device.equals(new DeviceId(device.card(), fault.slot())))
                        .findFirst());
    }
}
