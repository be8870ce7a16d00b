package io.kerf.api.plugin;

import io.kerf.api.device.Capabilities;
import io.kerf.api.device.Partition;
import io.kerf.api.device.PciInfo;
import java.util.List;

/** A GPU as it is when no claim has changed it: without the partitions that were cut on demand. */
public record PluginGpu(
        PciInfo pci,
        String uuid,
        String driverVersion,
        Capabilities capabilities,
        boolean partitioned,
        List<Partition> partitions) {
    public PluginGpu {
        partitions = List.copyOf(partitions);
    }
}
