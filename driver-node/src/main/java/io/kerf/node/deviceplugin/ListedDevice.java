package io.kerf.node.deviceplugin;

import io.kerf.api.device.DeviceName;

/**
 * What the kubelet counts as one device: a GPU, a partition, or one replica of either.
 *
 * @param id the UUID, and for a replica {@code ::} and its number
 * @param numaNode -1 where the machine does not say
 */
record ListedDevice(String id, PluginAllocation allocation, String linkGroup, int numaNode, boolean healthy) {
    DeviceName device() {
        return allocation.device();
    }
}
