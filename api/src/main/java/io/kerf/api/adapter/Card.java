package io.kerf.api.adapter;

import io.kerf.api.device.Capabilities;
import io.kerf.api.device.Partition;
import io.kerf.api.device.Slot;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A GPU as its adapter sees it now.
 *
 * @param linkGroup equal for the GPUs of one node that reach each other over the vendor's own interconnect, and
 *     different for any other GPU; at most 64 characters
 * @param partitioned whether the GPU is in the mode in which only its partitions can compute
 * @param modeLock why that mode cannot be changed on this machine, if it cannot
 * @param partitions all that exist, whoever made them, the half-made ones included
 */
public record Card(
        String uuid,
        String driverVersion,
        Capabilities capabilities,
        String linkGroup,
        boolean partitioned,
        @Nullable String modeLock,
        List<Partition> partitions) {
    public Card {
        partitions = List.copyOf(partitions);
    }

    /** Every place of the mode that a GPU with uniform partitions is in, be its partition there or not. Else empty. */
    public List<Slot> slotsOfMode() {
        return partitions.stream()
                .filter(_ -> capabilities.partitionsUniformly())
                .limit(1)
                .flatMap(partition -> capabilities.profile(partition.slot().profile()).stream())
                .flatMap(profile -> profile.starts().stream().sorted().map(start -> new Slot(profile.name(), start)))
                .toList();
    }

    /** Whether the GPU has profiles that its driver lists only in the partitioned mode, as older drivers do. */
    public boolean hidesProfiles() {
        return capabilities.hidesProfiles(partitioned);
    }
}
