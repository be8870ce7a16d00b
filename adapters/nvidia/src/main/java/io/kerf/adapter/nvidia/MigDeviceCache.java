package io.kerf.adapter.nvidia;

import io.kerf.api.device.Partition;
import io.kerf.api.device.PciAddress;
import io.kerf.nvml.NvmlException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.concurrent.ConcurrentHashMap;

/** Each GPU's partitions as last listed, until the driver announces a change. Listing seven takes fifty calls. */
final class MigDeviceCache {
    /** NVML does not say which changes it announces, so a list is not believed for ever. */
    private static final Duration LIFETIME = Duration.ofMinutes(1);

    private record Listing(long generation, long nanoTime, List<Partition> partitions) {}

    private final Map<PciAddress, Listing> listings = new ConcurrentHashMap<>();

    /** The generation is that of the GPU's events. Without one, the driver is asked every time. */
    List<Partition> list(PciAddress address, OptionalLong generation, MigDevices devices) throws NvmlException {
        Listing last = listings.get(address);
        if (last != null
                && generation.equals(OptionalLong.of(last.generation()))
                && System.nanoTime() - last.nanoTime() < LIFETIME.toNanos()) {
            return last.partitions();
        }
        forget(address);
        List<Partition> partitions = List.copyOf(devices.list());
        // One without a UUID may be on its way in or out.
        if (generation.isPresent() && partitions.stream().allMatch(partition -> partition.uuid() != null)) {
            listings.put(address, new Listing(generation.getAsLong(), System.nanoTime(), partitions));
        }
        return partitions;
    }

    void forget(PciAddress address) {
        listings.remove(address);
    }
}
