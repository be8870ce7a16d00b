package io.kerf.node.plugin;

import io.kerf.api.device.DeviceName;

/**
 * What the kubelet counts as one device: a GPU, a partition, or one replica of either.
 *
 * @param id the UUID, and for a replica {@code ::} and its number
 * @param numaNode -1 where the machine does not say
 */
public record Unit(String id, Lease lease, String linkGroup, int numaNode, boolean healthy) {
    DeviceName device() {
        return lease.device();
    }
}
